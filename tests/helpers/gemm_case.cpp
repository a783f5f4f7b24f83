#include "tests/helpers/gemm_case.hpp"

#include <cmath>
#include <cstring>
#include <numbers>

#include "core/epilogue.hpp"
#include "gemmsmith/requantization.hpp"
#include "runtime/verify/blocks.hpp"
#include "runtime/verify/elements.hpp"
#include "tests/helpers/emulation.hpp"

namespace gemmsmith::testing {
namespace {

template <typename Value>
Value one_of(std::mt19937_64& random, std::initializer_list<Value> values) {
  return values.begin()[random() % values.size()];
}

struct HostMatrix {
  /// The sizes are as stored.
  HostMatrix(std::int64_t stored_rows, std::int64_t stored_columns, std::int64_t batch_count, bool may_share,
             std::mt19937_64& random)
      : rows(stored_rows), columns(stored_columns), batches(batch_count) {
    // Rows that start on a multiple of 4 or 16 take the kernels' aligned paths.
    const std::int64_t unit = one_of(random, {1, 1, 4, 16, 16});
    const bool aligned = unit > 1;
    layout.offset = aligned ? one_of(random, {0, 2}) * unit : one_of(random, {0, 1, 5});
    layout.ld = aligned ? (columns + unit - 1) / unit * unit : columns + one_of(random, {0, 1, 7, 70});
    layout.stride =
        may_share && random() % 3 == 0 ? 0 : rows * layout.ld + (aligned ? unit : one_of(random, {0, 3, 100}));
  }

  template <typename Draw>
  void fill(float gap, Draw draw) {
    values.assign(index(batches - 1, rows - 1, columns - 1) + 1, gap);
    for (std::int64_t i = 0; i < batches * rows * columns; ++i) {
      values[index(i / columns / rows, i / columns % rows, i % columns)] = draw();
    }
  }

  [[nodiscard]] std::size_t index(std::int64_t batch, std::int64_t row, std::int64_t column) const {
    return to_size(layout.offset + batch * layout.stride + row * layout.ld + column);
  }

  [[nodiscard]] double at(std::int64_t batch, std::int64_t row, std::int64_t column, bool transposed) const {
    if (transposed) std::swap(row, column);
    return values[index(batch, row, column)];
  }

  std::int64_t rows, columns, batches;
  MatrixLayout layout;
  std::vector<float> values;
};

/// Returns the bytes of weights in blocks, and makes `matrix`, which counted blocks, count their elements.
/// Each weight is exact in a half.
Bytes fill_with_blocks(HostMatrix& matrix, const Format& format, std::mt19937_64& random) {
  matrix.fill(NAN, [&] {
    return format.has_super_blocks() ? one_of(random, {0x1p-6F, -0x1p-6F}) : one_of(random, {0.25F, -0.5F, 1.0F, 2.0F});
  });
  auto scale = matrix.values.begin();
  Bytes bytes = draw_blocks(matrix.values.size(), format, [&](BlockPart part, int lowest, int highest) {
    if (part == BlockPart::scale) return *scale++;
    if (part == BlockPart::minimum_scale) return one_of(random, {0x1p-5F, -0x1p-5F});
    const int largest = part == BlockPart::factor ? 64 : 128;
    return static_cast<float>(
        std::uniform_int_distribution(std::max(lowest, -largest), std::min(highest, largest))(random));
  });
  matrix.values = decode(bytes, format);
  const auto [offset, ld, stride] = matrix.layout;
  matrix.layout = {format.block_size * offset, format.block_size * ld, format.block_size * stride};
  return bytes;
}

class GemmCase {
 public:
  GemmCase(const Problem& p, std::mt19937_64& random)
      : p_(p),
        a_(p.trans_a ? p.k : p.m, p.trans_a ? p.m : p.k, p.b, false, random),
        b_(stored_b(p).rows, stored_b(p).columns / info(p.dtype).b.block_size, p.b, true, random),
        c_(p.m, p.n, p.b, false, random),
        gate_(c_),
        residual_(c_) {
    is_quantized(p.dtype) ? draw_quantized(random) : draw_floats(random);
    if (has_epilogue(p)) draw_epilogue(random);
    const Format& b = info(p.dtype).b;
    b_bytes_ = b.is_in_blocks() ? fill_with_blocks(b_, b, random) : encode(b_.values, b);
  }

  std::string run(OpenDevice& device, const Kernel& kernel) {
    // On a CPU, some cases lie in the caller's memory, which is aligned no better than its elements need.
    const bool is_on_host = device.description.is_cpu() && (p_.m + p_.n + p_.k) % 3 == 0;
    std::vector<Bytes> host_memory;
    std::vector<cl::Buffer> buffers;
    const auto upload = [&](auto values) -> cl_mem {
      if (values.empty()) return nullptr;
      if (is_on_host) {
        const std::size_t bytes = values.size() * sizeof values[0];
        const std::size_t shift = std::max(sizeof(float), sizeof values[0]);
        void* start = std::memcpy(&host_memory.emplace_back(shift + bytes)[shift], values.data(), bytes);
        return buffers.emplace_back(device.context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, start)();
      }
      return buffers.emplace_back(device.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                  values.size() * sizeof values[0], values.data())();
    };
    operands_.a = upload(encode(a_.values, info(p_.dtype).a));
    operands_.b = upload(b_bytes_);
    operands_.bias = has_epilogue(p_) ? upload(encode(float_bias_, c_format())) : upload(bias_);
    operands_.gate = upload(encode(gate_.values, c_format()));
    operands_.residual = upload(encode(residual_.values, c_format()));
    operands_.channel_scales = upload(channel_scales_);
    if (is_per_channel(p_.dtype)) {
      operands_.channel_requantization = upload(scales_);
    } else if (!scales_.empty()) {
      operands_.requantization = scales_.front();
    }
    LaunchPlan plan = make_plan(kernel, p_, Layout{a_.layout, b_.layout, c_.layout},
                                p_.k % 2 == 0 ? WeightStorage::copied : WeightStorage::in_place);
    if (!kernel.device().extensions.contains("cl_nv_device_attribute_query")) build_helpers_portably(plan);
    const bool has_c_as_residual = wants_c_as_residual_ && !plan.launches.back().is_helper;
    if (has_c_as_residual) {
      c_.fill(kUntouched, [value = 0.0F]() mutable { return value = std::fmod(value + 1.5F, 7.0F); });
      residual_ = c_;
      operands_.offsets.residual = 0;
    }
    Executor executor(std::move(plan), *device.programs, device.queue);
    PackedRhs rhs = executor.allocate_rhs();
    if (p_.rhs_constant) {
      executor.pack(operands_, rhs);
      operands_.b = nullptr;
    }
    // The second call shows whether the first left the temporaries fit for use.
    for (int call = 0; call < 2; ++call) {
      operands_.c = upload(encode(c_.values, c_format()));
      if (has_c_as_residual) operands_.residual = operands_.c;
      executor.enqueue(operands_, p_.rhs_constant ? &rhs : nullptr);
    }

    const std::vector<double> found = read_c(device.queue);
    const std::vector<double> expected = expected_c();
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (std::abs(found[i] - expected[i]) <= tolerance(expected[i])) continue;
      return fmt::format(
          "{} in {} on {}: element {} of C (offset {}, ldc {}) is {}, not {}; alpha {}, beta {}, lda {}, ldb {}",
          kernel.config().text, name_of(p_.dtype), p_.text(), i, c_.layout.offset, c_.layout.ld, found[i], expected[i],
          operands_.alpha, operands_.beta, a_.layout.ld, b_.layout.ld);
    }
    return "";
  }

 private:
  static constexpr float kUntouched = 77;

  /// Small whole numbers keep every result exact, in halves too.
  void draw_floats(std::mt19937_64& random) {
    const auto draw = [&] { return one_of(random, {-2.0F, -1.0F, 1.0F, 2.0F}); };
    operands_.alpha = one_of(random, {1.0F, 1.0F, 1.0F, 2.0F, 2.0F, -0.5F, 0.125F, 0.0F});
    operands_.beta = one_of(random, {0.0F, 0.0F, 1.0F, -3.0F});
    a_.fill(NAN, [&] { return operands_.alpha == 0 ? NAN : draw(); });
    b_.fill(NAN, draw);
    c_.fill(kUntouched, [&] { return operands_.beta == 0 ? NAN : draw(); });
  }

  void draw_quantized(std::mt19937_64& random) {
    const DataTypeInfo& type = info(p_.dtype);
    const auto draw = [&](const Format& format) {
      return format.lowest +
             one_of(random, {0, 255, static_cast<int>(random() % 256), static_cast<int>(random() % 256)});
    };
    operands_.a_zero = draw(type.a);
    operands_.b_zero = has_b_zero(p_.dtype) ? draw(type.b) : 0;
    // Values near the zero points give small sums, which land on rounding ties instead of saturating.
    const bool is_small = random() % 3 == 0;
    const auto near = [&](int zero, const Format& format) {
      return static_cast<float>(is_small ? std::clamp(zero + one_of(random, {-1, 1, 2}), format.lowest, format.highest)
                                         : draw(format));
    };
    a_.fill(kUntouched, [&] { return near(operands_.a_zero, type.a); });
    b_.fill(kUntouched, [&] { return near(operands_.b_zero, type.b); });
    c_.fill(kUntouched, [] { return 11.0F; });
    if (p_.float_output) {
      operands_.alpha = is_small ? 0.125F : 0x1p-16F;
      if (random() % 3 != 0) channel_scales_.resize(to_size(p_.n));
      for (float& scale : channel_scales_) scale = one_of(random, {0.5F, 1.0F, -2.0F});
      return;
    }
    operands_.c_zero = draw(type.c);
    if (random() % 3 != 0) bias_.resize(to_size(p_.n));
    for (std::int32_t& bias : bias_) bias = static_cast<std::int32_t>(random() % 41) - 20;
    if (random() % 4 != 0) scales_.resize(is_per_channel(p_.dtype) ? to_size(p_.n) : 1);
    for (Requantization& scale : scales_) {
      scale = Requantization::from_scale(is_small ? one_of(random, {0.5, 0.25, 0.125, 3.0})
                                                  : one_of(random, {0.0003, 0.0071, 0x1p-9, 1e8}));
    }
  }

  void draw_epilogue(std::mt19937_64& random) {
    const auto draw = [&] { return one_of(random, {-3.0F, -0.5F, 0.0F, 1.0F, 2.5F}); };
    if (p_.bias) std::generate_n(std::back_inserter(float_bias_), p_.n, draw);
    for (const auto& [is_used, matrix, offset] : {std::tuple(p_.gate, &gate_, &operands_.offsets.gate),
                                                  {p_.residual, &residual_, &operands_.offsets.residual}}) {
      if (!is_used) continue;
      matrix->layout.offset += * offset = one_of(random, {0, 0, 3, 16});
      matrix->fill(NAN, draw);
    }
    wants_c_as_residual_ = p_.residual && random() % 2 == 0;
    if (p_.activation != Activation::clamp) return;
    operands_.clamp_low = draw();
    operands_.clamp_high = operands_.clamp_low + one_of(random, {0.5F, 7.0F, INFINITY});
  }

  [[nodiscard]] const Format& c_format() const {
    if (has_epilogue(p_)) return epilogue_format(p_.dtype);
    return scales_.empty() ? info(p_.dtype).plain_c() : info(p_.dtype).c;
  }

  /// All else is exact, apart from one rounding to C's type.
  [[nodiscard]] double tolerance(double expected) const {
    const bool is_curved = std::set{Activation::gelu, Activation::gelu_tanh, Activation::silu}.contains(p_.activation);
    return is_curved || p_.float_output ? 4 * c_format().rounding * std::abs(expected) + (p_.gate ? 1e-5 : 3e-6) : 0;
  }

  [[nodiscard]] std::vector<double> read_c(const cl::CommandQueue& queue) const {
    const cl::Buffer c(operands_.c, true);
    Bytes bytes(c.getInfo<CL_MEM_SIZE>());
    queue.enqueueReadBuffer(c, CL_TRUE, 0, bytes.size(), bytes.data());
    if (c_format().encoding == Encoding::int32) {
      std::vector<std::int32_t> sums(c_.values.size());
      std::memcpy(sums.data(), bytes.data(), bytes.size());
      return {sums.begin(), sums.end()};
    }
    const std::vector<float> values = decode(bytes, c_format());
    return {values.begin(), values.end()};
  }

  [[nodiscard]] double expected_at(std::int64_t batch, std::int64_t row, std::int64_t column) const {
    double sum = bias_.empty() ? 0 : bias_[to_size(column)];
    for (std::int64_t i = 0; i < p_.k; ++i) {
      sum += (a_.at(batch, row, i, p_.trans_a) - operands_.a_zero) *
             (b_.at(batch, i, column, is_b_transposed(p_)) - operands_.b_zero);
    }
    if (!scales_.empty()) {
      return scales_[to_size(column) % scales_.size()].apply(static_cast<std::int32_t>(sum), operands_.c_zero,
                                                             p_.dtype);
    }
    if (c_format().rounding == 0) return sum;
    double x = operands_.alpha == 0 ? 0 : operands_.alpha * sum;
    if (!channel_scales_.empty()) x *= channel_scales_[to_size(column)];
    if (operands_.beta != 0) x += operands_.beta * c_.at(batch, row, column, false);
    if (p_.bias) x += float_bias_[to_size(column)];
    x = activation_of(p_.activation, x, operands_.clamp_low, operands_.clamp_high);
    if (p_.gate) x *= gate_.at(batch, row, column, false);
    if (p_.residual) x += residual_.at(batch, row, column, false);
    return decode(encode(std::array{static_cast<float>(x)}, c_format()), c_format()).front();
  }

  [[nodiscard]] std::vector<double> expected_c() const {
    std::vector<double> expected(c_.values.size(), kUntouched);
    for (std::int64_t batch = 0; batch < p_.b; ++batch) {
      for (std::int64_t row = 0; row < p_.m; ++row) {
        for (std::int64_t column = 0; column < p_.n; ++column) {
          expected[c_.index(batch, row, column)] = expected_at(batch, row, column);
        }
      }
    }
    return expected;
  }

  Problem p_;
  HostMatrix a_, b_, c_, gate_, residual_;
  bool wants_c_as_residual_ = false;
  Bytes b_bytes_;
  std::vector<float> float_bias_, channel_scales_;
  runtime::Operands operands_;
  std::vector<std::int32_t> bias_;
  std::vector<Requantization> scales_;
};

}  // namespace

double activation_of(Activation activation, double x, double low, double high) {
  const double inner = std::sqrt(2 * std::numbers::inv_pi) * (x + 0.044715 * std::pow(x, 3));
  const std::array results{x,
                           std::max(x, 0.0),
                           std::clamp(x, 0.0, 6.0),
                           0.5 * x * (1 + std::erf(x / std::sqrt(2))),
                           0.5 * x * (1 + std::tanh(inner)),
                           x / (1 + std::exp(-x)),
                           std::clamp(x, low, high)};
  return results.at(static_cast<std::size_t>(activation));
}

OpenDevice::OpenDevice(const cl::Device& device)
    : description(describe(device)),
      context(device),
      queue(context, device),
      programs(std::make_shared<ProgramCache>(context, device, "")) {
  description.half_arithmetic = description.half_arithmetic || compiles_half_arithmetic(context);
}

std::optional<OpenDevice> OpenDevice::find(cl_device_type type) {
  for (const cl::Device& device : all_devices()) {
    if ((device.getInfo<CL_DEVICE_TYPE>() & type) != 0) return OpenDevice(device);
  }
  return std::nullopt;
}

std::string run_gemm_case(OpenDevice& device, const Kernel& kernel, const Problem& problem, std::mt19937_64& random) {
  return GemmCase(problem, random).run(device, kernel);
}

}  // namespace gemmsmith::testing
