#include "runtime/verify/inputs.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <mutex>
#include <numbers>
#include <numeric>
#include <random>

#include "core/epilogue.hpp"
#include "runtime/verify/blocks.hpp"

namespace gemmsmith {
namespace {

constexpr std::size_t kPeriodOfA = 65521;
constexpr std::size_t kPeriodOfB = 65537;
constexpr std::size_t kPeriodInBlocks = 2053, kPeriodInSuperBlocks = 257;
constexpr std::int64_t kPeriodOfResidual = 4093, kPeriodOfGate = 4091;

using Draw = std::function<float(const Format& format, std::mt19937& random)>;

using DrawInBlocks = std::function<float(BlockPart part, int lowest, int highest, std::mt19937& random)>;

std::vector<float> drawn(std::size_t count, const Format& format, const Draw& draw, std::mt19937& random) {
  std::vector<float> values(count);
  for (float& value : values) value = draw(format, random);
  return values;
}

float random_sign(std::mt19937& random) { return random() % 2 == 0 ? 1 : -1; }

float any_integer(const Format& format, std::mt19937& random) {
  return static_cast<float>(std::uniform_int_distribution(format.lowest, format.highest)(random));
}

Pattern start_of(const Pattern& pattern, std::int64_t elements, const Format& format) {
  const std::int64_t count = std::min(std::ssize(pattern.values), elements);
  return {{pattern.values.begin(), pattern.values.begin() + count},
          {pattern.bytes.begin(), pattern.bytes.begin() + format.bytes_for(count)}};
}

/// `draw` gives elements, and `draw_part` the parts of blocks. They depend on `kind` and the data type
/// alone, so the patterns are kept: drawing them takes longer than timing a kernel.
Inputs draw_inputs(const Problem& problem, double kind, const Draw& draw, const DrawInBlocks& draw_part = {}) {
  constexpr std::size_t kMostKept = 32;
  static std::map<std::pair<DataType, double>, std::array<Pattern, 2>> kept;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (kept.size() > kMostKept) kept.clear();
  const DataTypeInfo& type = info(problem.dtype);
  auto& [a, b] = kept[{problem.dtype, kind}];
  if (a.values.empty()) {
    std::mt19937 random(1);
    a = Pattern::of(drawn(kPeriodOfA, type.a, draw, random), type.a);
    if (type.b.is_in_blocks()) {
      b.bytes = draw_blocks(
          type.b.has_super_blocks() ? kPeriodInSuperBlocks : kPeriodInBlocks, type.b,
          [&](BlockPart part, int lowest, int highest) { return draw_part(part, lowest, highest, random); });
      b.values = decode(b.bytes, type.b);
    } else {
      b = Pattern::of(drawn(kPeriodOfB, type.b, draw, random), type.b);
    }
  }
  const Layout dense = Layout::dense(problem);
  return {problem, start_of(a, dense.a.stride * problem.b, type.a), start_of(b, dense.b.stride * problem.b, type.b)};
}

/// Many of the residual's elements are 0, where rounding does not hide the small results of an activation.
Inputs with_epilogue(Inputs inputs) {
  const Problem& problem = inputs.problem;
  const Format& format = epilogue_format(problem.dtype);
  std::mt19937 random(4);
  const auto eighths = [&](std::int64_t count, int lowest, int highest, double share) {
    const Draw draw = [&](const Format& /*format*/, std::mt19937& source) {
      const bool is_drawn = std::bernoulli_distribution(share)(source);
      return is_drawn ? static_cast<float>(std::uniform_int_distribution(lowest, highest)(source)) / 8 : 0;
    };
    return Pattern::of(drawn(to_size(count), format, draw, random), format);
  };
  if (problem.bias) inputs.float_bias = eighths(problem.n, -16, 16, 1);
  if (problem.residual) {
    inputs.residual = eighths(std::min(problem.m * problem.n * problem.b, kPeriodOfResidual), 1, 8, 0.5);
  }
  if (problem.gate) inputs.gate = eighths(std::min(problem.m * problem.n * problem.b, kPeriodOfGate), -8, 8, 1);
  if (problem.float_output && is_quantized(problem.dtype)) inputs.channel_scales = eighths(problem.n, 4, 12, 1);
  return inputs;
}

Inputs quantized_inputs(const Problem& problem) {
  const DataTypeInfo& type = info(problem.dtype);
  Inputs inputs = draw_inputs(problem, 0, any_integer);
  inputs.a_zero = type.a.lowest + 123;
  inputs.b_zero = has_b_zero(problem.dtype) ? type.b.lowest + 131 : 0;

  // Sums spread by about 74 * 74 * sqrt(k) around a mean below 20 * k.
  const auto k = static_cast<double>(problem.k);
  const double spread = 5500 * std::sqrt(k) + 20 * k;
  if (problem.float_output) {
    inputs.alpha = static_cast<float>(3 / spread);
    return with_epilogue(std::move(inputs));
  }
  inputs.c_zero = type.c.lowest + 135;
  std::mt19937 random(2);
  for (std::int64_t column = 0; column < problem.n; ++column) {
    inputs.bias.push_back(std::uniform_int_distribution(-5000, 5000)(random));
    if (column > 0 && !is_per_channel(problem.dtype)) continue;
    // This saturates a few.
    inputs.requantization.push_back(
        Requantization::from_scale(60 / spread * std::uniform_real_distribution(0.5, 1.5)(random)));
  }
  return inputs;
}

double root_mean_square(const std::vector<float>& values) {
  return std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) /
                   static_cast<double>(values.size()));
}

/// Sums then spread by 2 to 4, where the activations differ and a clamp hides only some.
Inputs with_small_sums(Inputs inputs) {
  const double spread = std::sqrt(static_cast<double>(inputs.problem.k)) * root_mean_square(inputs.a.values) *
                        root_mean_square(inputs.b.values);
  inputs.a_scale = std::ldexp(1.0F, 1 - std::ilogb(std::max(spread, 2.0)));
  std::vector<float> scaled = inputs.a.values;
  for (float& value : scaled) value *= inputs.a_scale;
  inputs.a.bytes = encode(scaled, info(inputs.problem.dtype).a);
  return inputs;
}

double activated(double x, Activation activation) {
  switch (activation) {
    case Activation::none: break;
    case Activation::relu: return std::max(x, 0.0);
    case Activation::relu6: return std::clamp(x, 0.0, 6.0);
    case Activation::gelu: return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case Activation::gelu_tanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case Activation::silu: return x / (1 + std::exp(-x));
    case Activation::clamp: return std::clamp<double>(x, Inputs::kClampLow, Inputs::kClampHigh);
  }
  return x;
}

}  // namespace

Pattern Pattern::of(std::span<const float> numbers, const Format& format) {
  Bytes bytes = encode(numbers, format);
  return {decode(bytes, format), std::move(bytes)};
}

Inputs Inputs::exact(const Problem& problem) {
  if (is_quantized(problem.dtype)) return quantized_inputs(problem);
  // A sum of k terms spreads by sqrt(k) times the inputs' variance. Sixteen times that must still be exact.
  const DataTypeInfo& type = info(problem.dtype);
  const int largest_scale = type.b.is_in_blocks() ? 2 : 1;
  const double largest_exact = 1 / std::max(type.accumulator.rounding, type.c.rounding) / largest_scale;
  const double variance = largest_exact / 16 / std::sqrt(static_cast<double>(problem.k));
  const int largest = std::clamp(static_cast<int>(std::sqrt(variance)), 1, type.b.is_in_blocks() ? 7 : 8);
  std::uniform_int_distribution magnitude(1, largest);
  std::bernoulli_distribution is_nonzero(std::min(variance, 1.0));
  const Draw draw = [&](const Format& /*format*/, std::mt19937& random) {
    const float sign = random_sign(random);
    return is_nonzero(random) ? sign * static_cast<float>(magnitude(random)) : 0;
  };
  const DrawInBlocks draw_part = [&](BlockPart part, int lowest, int highest, std::mt19937& random) {
    const bool is_doubled =
        part == (type.b.has_super_blocks() ? BlockPart::factor : BlockPart::scale) && random() % 2 == 0;
    const bool is_term = part == BlockPart::quant || part == BlockPart::minimum;
    const float value = is_term ? draw(type.b, random) : random_sign(random) * (is_doubled ? 2.0F : 1.0F);
    return lowest == 0 && highest > 0 ? std::abs(value) : value;
  };
  Inputs inputs = draw_inputs(problem, largest * is_nonzero.p(), draw, draw_part);
  return has_epilogue(problem) ? with_epilogue(with_small_sums(std::move(inputs))) : inputs;
}

Inputs Inputs::realistic(const Problem& problem) {
  if (is_quantized(problem.dtype)) return quantized_inputs(problem);
  // Away from zero, so that no device's handling of subnormal halves matters.
  const auto fraction = [](std::mt19937& random) {
    const float sign = random_sign(random);
    return sign * std::uniform_real_distribution(0.125F, 1.0F)(random);
  };
  const Draw draw = [&](const Format& /*format*/, std::mt19937& random) { return fraction(random); };
  // A minimum that cancelled its weight would leave a rounding error far larger than the weight's own.
  const DrawInBlocks draw_part = [&](BlockPart part, int lowest, int highest, std::mt19937& random) {
    if (lowest < highest) return static_cast<float>(std::uniform_int_distribution(lowest, highest)(random));
    const Format& format = info(problem.dtype).b;
    const float scale = fraction(random) / static_cast<float>(format.highest * (format.has_super_blocks() ? 8 : 1));
    return format.lowest < 0 ? scale : std::copysign(scale, part == BlockPart::scale ? 1.0F : -1.0F);
  };
  Inputs inputs = draw_inputs(problem, 0, draw, draw_part);
  return has_epilogue(problem) ? with_epilogue(with_small_sums(std::move(inputs))) : inputs;
}

Inputs::Dot Inputs::dot(std::int64_t batch, std::int64_t row, std::int64_t column) const {
  const Problem& p = problem;
  const Layout dense = Layout::dense(p);
  double sum = bias.empty() ? 0 : bias[to_size(column)];
  double squares = 0;
  for (std::int64_t i = 0; i < p.k; ++i) {
    const double lhs = a.at(batch * dense.a.stride + (p.trans_a ? i * dense.a.ld + row : row * dense.a.ld + i));
    const double rhs =
        b.at(batch * dense.b.stride + (is_b_transposed(p) ? column * dense.b.ld + i : i * dense.b.ld + column));
    const double term = (lhs - a_zero) * (rhs - b_zero);
    sum += term;
    squares += term * term;
  }
  return {sum, std::sqrt(squares)};
}

Inputs::Dot Inputs::finished(double product, std::int64_t index) const {
  const auto or_else = [](const Pattern& pattern, std::int64_t at, double usual) {
    return pattern.values.empty() ? usual : pattern.at(at);
  };
  const std::int64_t column = index % problem.n;
  const double scaled = product * a_scale * alpha * or_else(channel_scales, column, 1);
  const double biased = scaled + or_else(float_bias, column, 0);
  const double result = activated(biased, problem.activation) * or_else(gate, index, 1) + or_else(residual, index, 0);
  return {result, std::max({std::abs(scaled), std::abs(biased), std::abs(result)})};
}

}  // namespace gemmsmith
