#include "runtime/verify/fixture.hpp"

#include <algorithm>
#include <cstring>

#include "core/epilogue.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

constexpr std::size_t kGuardBytes = 16384;  // a multiple of any device's sub-buffer alignment

constexpr std::size_t kChunkBytes = 8 << 20;  // of A or B, read at once, so that the host needs no copy of them

// Repeated, this is a large number as a float or an int32 and a fraction as a half, so no unwritten element passes.
// It is no NaN, because CLBlast computes 0 * C and would fail for that alone.
constexpr std::byte kPoison{0x5b};

template <typename Element>
cl::Buffer to_device(const std::vector<Element>& values, const cl::CommandQueue& queue) {
  if (values.empty()) return {};
  const std::size_t size = values.size() * sizeof(Element);
  cl::Buffer buffer(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, size);
  queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, size, values.data());
  return buffer;
}

/// The device repeats the pattern itself, which is far quicker than sending it all.
cl::Buffer repeated_on_device(const Bytes& period, std::int64_t count, const Format& format,
                              const cl::CommandQueue& queue) {
  if (period.empty()) return {};
  const auto size = to_size(format.bytes_for(count));
  cl::Buffer buffer(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, size);
  queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, period.size(), period.data());
  for (std::size_t done = period.size(); done < size; done *= 2) {
    queue.enqueueCopyBuffer(buffer, buffer, 0, done, std::min(done, size - done));
  }
  return buffer;
}

}  // namespace

std::int64_t Fixture::bytes_needed(const Problem& problem, const Device& device) {
  const auto bytes = [&](char name, std::int64_t elements, const Format& format) {
    const std::int64_t limit = device.max_allocation - 2 * std::int64_t{kGuardBytes};
    if (elements > format.elements_in(limit) / problem.b) {
      throw Unsupported("{} is larger than the device can allocate", name);
    }
    return format.bytes_for(elements * problem.b);
  };
  const DataTypeInfo& type = info(problem.dtype);
  const std::int64_t inputs =
      bytes('A', problem.m * problem.k, type.a) + bytes('B', Layout::dense(problem).b.stride, type.b);
  return 2 * inputs +
         (1 + (problem.gate ? 2 : 0) + (problem.residual ? 2 : 0)) * bytes('C', problem.m * problem.n, type.plain_c());
}

std::int64_t Fixture::host_bytes_needed(const Problem& problem) {
  const DataTypeInfo& type = info(problem.dtype);
  const std::int64_t elements = problem.m * problem.n * problem.b;
  if (has_epilogue(problem)) return type.plain_c().bytes_for(elements) + kFloat32.bytes_for(elements);
  return type.plain_c().bytes_for(elements) + (is_quantized(problem.dtype) ? 2 * type.c.bytes_for(elements) : 0);
}

Fixture::Fixture(const Problem& problem, cl::CommandQueue queue, ResultMemory& memory, const Gemm& bare_gemm)
    : problem_(problem),
      queue_(std::move(queue)),
      memory_(&memory),
      elements_(problem.m * problem.n * problem.b),
      product_check_(Inputs::exact(problem)) {
  const cl_buffer_region region{kGuardBytes, to_size(info(problem.dtype).plain_c().bytes_for(elements_))};
  guarded_c_ = cl::Buffer(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, region.size + 2 * kGuardBytes);
  c_ = guarded_c_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
  exact_ = timed_ = upload(product_check_.inputs());
  if (is_quantized(problem.dtype)) {
    exact_.requantization = {};
    exact_.channel_requantization = nullptr;
  } else {
    const Inputs realistic = Inputs::realistic(problem);
    timed_ = upload(realistic);
    precision_check_.emplace(realistic);
  }
  if (has_epilogue(problem)) prepare_epilogue_check(bare_gemm);
}

runtime::Operands Fixture::upload(const Inputs& inputs) {
  const auto kept = [&](const auto& values) { return uploaded_.emplace_back(to_device(values, queue_))(); };
  const bool has_one_scale = !inputs.requantization.empty() && !is_per_channel(problem_.dtype);
  const auto repeated = [&](const Pattern& pattern, const MatrixLayout& layout, const Format& format) {
    return uploaded_.emplace_back(repeated_on_device(pattern.bytes, layout.stride * problem_.b, format, queue_))();
  };
  const Layout dense = Layout::dense(problem_);
  runtime::Operands operands{
      .a = repeated(inputs.a, dense.a, info(problem_.dtype).a),
      .b = repeated(inputs.b, dense.b, info(problem_.dtype).b),
      .c = c_(),
      .alpha = inputs.alpha,
      .bias = has_epilogue(problem_) ? kept(inputs.float_bias.bytes) : kept(inputs.bias),
      .requantization = has_one_scale ? std::optional(inputs.requantization.front()) : std::nullopt,
      .channel_requantization = has_one_scale ? nullptr : kept(inputs.requantization),
      .a_zero = inputs.a_zero,
      .b_zero = inputs.b_zero,
      .c_zero = inputs.c_zero,
      .channel_scales = kept(inputs.channel_scales.bytes),
      .residual = repeated(inputs.residual, dense.c, epilogue_format(problem_.dtype)),
      .gate = repeated(inputs.gate, dense.c, epilogue_format(problem_.dtype))};
  if (problem_.activation == Activation::clamp) {
    operands.clamp_low = Inputs::kClampLow;
    operands.clamp_high = Inputs::kClampHigh;
  }
  return operands;
}

std::span<std::byte> Fixture::result_memory(std::size_t which, std::size_t size) const {
  Bytes& buffer = memory_->at(which);
  if (buffer.size() < size) buffer.resize(size);
  return {buffer.data(), size};
}

void Fixture::prepare_epilogue_check(const Gemm& bare_gemm) {
  const Inputs& inputs = product_check_.inputs();
  if (!bare_gemm) {
    epilogue_check_.emplace(inputs);
    return;
  }
  const runtime::Operands operands{.a = exact_.a,
                                   .b = exact_.b,
                                   .c = exact_.c,
                                   .alpha = 1 / inputs.a_scale,
                                   .a_zero = inputs.a_zero,
                                   .b_zero = inputs.b_zero};
  const auto product = result_memory(0, c_.getInfo<CL_MEM_SIZE>());
  Fault fault = run_guarded(bare_gemm, operands, product);
  if (!fault) fault = product_check_.check(product);
  if (fault) throw Unsupported("no epilogue can be verified, since the device got the bare product wrong: {}", *fault);
  epilogue_check_.emplace(inputs, product);
}

Fault Fixture::run_guarded(const Gemm& gemm, const runtime::Operands& operands, std::span<std::byte> result) {
  // A word-sized pattern fills several times faster than a byte on some drivers.
  const std::array pattern{kPoison, kPoison, kPoison, kPoison};
  queue_.enqueueFillBuffer(guarded_c_, pattern, 0, result.size() / 4 * 4 + 2 * kGuardBytes);
  gemm(operands);
  queue_.enqueueReadBuffer(guarded_c_, CL_TRUE, kGuardBytes, result.size(), result.data());
  Bytes band(kGuardBytes - 4);
  for (const auto& [side, offset] : {std::pair("before", std::size_t{4}), {"after", kGuardBytes + result.size()}}) {
    queue_.enqueueReadBuffer(guarded_c_, CL_TRUE, offset, band.size(), band.data());
    if (std::any_of(band.begin(), band.end(), [](std::byte byte) { return byte != kPoison; })) {
      return fmt::format("memory {} C was overwritten", side);
    }
  }
  return std::nullopt;
}

bool Fixture::inputs_are_intact() const {
  const auto holds = [&](cl_mem handle, const Bytes& period) {
    if (period.empty()) return true;
    const cl::Buffer buffer(handle, true);
    const std::size_t size = buffer.getInfo<CL_MEM_SIZE>();
    const std::size_t chunk = (kChunkBytes / period.size() + 1) * period.size();
    for (std::size_t start = 0; start < size; start += chunk) {
      const auto found = result_memory(0, std::min(chunk, size - start));
      queue_.enqueueReadBuffer(buffer, CL_TRUE, start, found.size(), found.data());
      for (std::size_t at = 0; at < found.size(); at += period.size()) {
        if (std::memcmp(&found[at], period.data(), std::min(period.size(), found.size() - at)) != 0) return false;
      }
    }
    return true;
  };
  const auto all_hold = [&](const runtime::Operands& operands, const Inputs& inputs) {
    return holds(operands.a, inputs.a.bytes) && holds(operands.b, inputs.b.bytes) &&
           holds(operands.gate, inputs.gate.bytes) && holds(operands.residual, inputs.residual.bytes) &&
           holds(operands.bias, inputs.float_bias.bytes);
  };
  return all_hold(exact_, product_check_.inputs()) && all_hold(timed_, Inputs::realistic(problem_));
}

Fault Fixture::verify(const Gemm& gemm, float slack) {
  const auto result = result_memory(0, c_.getInfo<CL_MEM_SIZE>());
  if (Fault fault = run_guarded(gemm, exact_, result)) return fault;
  if (Fault fault = epilogue_check_ ? epilogue_check_->check(result) : product_check_.check(result)) return fault;
  if (precision_check_) return check_precision(gemm, *precision_check_);
  return epilogue_check_ ? std::nullopt : check_requantization(gemm, result, slack);
}

/// 2 A B - 4 C is exact where C is the product, and differs from what comes of ignoring either scalar.
Fault Fixture::verify_scalars(const Gemm& gemm) {
  if (is_quantized(problem_.dtype) || has_epilogue(problem_)) return std::nullopt;
  runtime::Operands scaled = exact_;
  scaled.alpha = 2;
  scaled.beta = -4;
  const auto twice = [&](const runtime::Operands& operands) {
    gemm(operands);
    gemm(scaled);
  };
  const auto result = result_memory(0, c_.getInfo<CL_MEM_SIZE>());
  Fault fault = run_guarded(twice, exact_, result);
  if (!fault) {
    const Format& format = info(problem_.dtype).c;
    std::vector<float> product = decode(result, format);
    for (float& value : product) value /= scaled.alpha + scaled.beta;
    fault = product_check_.check(encode(product, format));
  }
  return fault ? Fault("alpha or beta is applied wrongly: taken out again, " + *fault) : fault;
}

Fault Fixture::check_requantization(const Gemm& gemm, std::span<const std::byte> sums, float slack) {
  const auto requantized = result_memory(1, to_size(info(problem_.dtype).c.bytes_for(elements_)));
  if (Fault fault = run_guarded(gemm, timed_, requantized)) return fault;
  if (!right_requantized_.empty() &&
      std::memcmp(requantized.data(), right_requantized_.data(), requantized.size()) == 0) {
    return std::nullopt;
  }
  Fault fault = check_requantized(product_check_.inputs(), sums, requantized, slack);
  if (!fault && slack == 0) right_requantized_.assign(requantized.begin(), requantized.end());
  return fault;
}

Fault Fixture::check_precision(const Gemm& gemm, const PrecisionCheck& check) {
  const Format& format = info(problem_.dtype).c;
  gemm(timed_);
  Bytes last_row(to_size(format.bytes_for(check.columns())));
  queue_.enqueueReadBuffer(c_, CL_TRUE, to_size(format.bytes_for(elements_ - problem_.n)), last_row.size(),
                           last_row.data());
  return check.check(last_row);
}

}  // namespace gemmsmith
