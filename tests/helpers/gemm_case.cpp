#include "tests/helpers/gemm_case.hpp"

#include <cmath>
#include <cstring>

#include "gemmsmith/requantization.hpp"
#include "worker/elements.hpp"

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
    layout.ld = aligned ? (columns + unit - 1) / unit * unit : columns + one_of(random, {0, 0, 1, 7});
    layout.stride = may_share && random() % 3 == 0 ? 0 : rows * layout.ld + (aligned ? unit : one_of(random, {0, 3}));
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

class GemmCase {
 public:
  GemmCase(const Problem& p, std::mt19937_64& random)
      : p_(p),
        a_(p.trans_a ? p.k : p.m, p.trans_a ? p.m : p.k, p.b, false, random),
        b_(p.trans_b ? p.n : p.k, p.trans_b ? p.k : p.n, p.b, true, random),
        c_(p.m, p.n, p.b, false, random) {
    is_quantized(p.dtype) ? draw_quantized(random) : draw_floats(random);
  }

  std::string run(OpenDevice& device, const Kernel& kernel) {
    std::vector<cl::Buffer> buffers;
    const auto upload = [&](auto values) -> cl_mem {
      if (values.empty()) return nullptr;
      return buffers.emplace_back(device.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                  values.size() * sizeof values[0], values.data())();
    };
    operands_.a = upload(encode(a_.values, info(p_.dtype).a));
    operands_.b = upload(encode(b_.values, info(p_.dtype).b));
    operands_.bias = upload(bias_);
    if (is_per_channel(p_.dtype)) {
      operands_.channel_requantization = upload(scales_);
    } else if (!scales_.empty()) {
      operands_.requantization = scales_.front();
    }
    Executor executor(make_plan(kernel, p_, Layout{a_.layout, b_.layout, c_.layout}), *device.programs, device.queue);
    PackedRhs rhs = executor.allocate_rhs();
    if (p_.rhs_constant) {
      executor.pack(operands_, rhs);
      operands_.b = nullptr;
    }
    // The second call shows whether the first left the temporaries fit for use.
    for (int call = 0; call < 2; ++call) {
      operands_.c = holds_sums() ? upload(std::vector<std::int32_t>(c_.values.begin(), c_.values.end()))
                                 : upload(encode(c_.values, info(p_.dtype).c));
      executor.enqueue(operands_, p_.rhs_constant ? &rhs : nullptr);
    }

    const std::vector<double> found = read_c(device.queue);
    const std::vector<double> expected = expected_c();
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i] == expected[i]) continue;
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
    operands_.alpha = one_of(random, {1.0F, 1.0F, 2.0F, -0.5F});
    operands_.beta = one_of(random, {0.0F, 0.0F, 1.0F, -3.0F});
    a_.fill(NAN, draw);
    b_.fill(NAN, draw);
    c_.fill(kUntouched, [&] { return operands_.beta == 0 ? NAN : draw(); });
  }

  void draw_quantized(std::mt19937_64& random) {
    const int lowest = info(p_.dtype).a.lowest;
    const auto draw = [&] {
      return lowest + one_of(random, {0, 255, static_cast<int>(random() % 256), static_cast<int>(random() % 256)});
    };
    operands_.a_zero = draw();
    operands_.b_zero = has_b_zero(p_.dtype) ? draw() : 0;
    operands_.c_zero = draw();
    // Values near the zero points give small sums, which land on rounding ties instead of saturating.
    const bool is_small = random() % 3 == 0;
    const auto near = [&](int zero) {
      return static_cast<float>(is_small ? std::clamp(zero + one_of(random, {-1, 1, 2}), lowest, lowest + 255)
                                         : draw());
    };
    a_.fill(kUntouched, [&] { return near(operands_.a_zero); });
    b_.fill(kUntouched, [&] { return near(operands_.b_zero); });
    c_.fill(kUntouched, [] { return 11.0F; });
    if (random() % 3 != 0) bias_.resize(to_size(p_.n));
    for (std::int32_t& bias : bias_) bias = static_cast<std::int32_t>(random() % 41) - 20;
    if (random() % 4 != 0) scales_.resize(is_per_channel(p_.dtype) ? to_size(p_.n) : 1);
    for (Requantization& scale : scales_) {
      scale = Requantization::from_scale(is_small ? one_of(random, {0.5, 0.25, 0.125, 3.0})
                                                  : one_of(random, {0.0003, 0.0071, 0x1p-9, 1e8}));
    }
  }

  [[nodiscard]] bool holds_sums() const { return is_quantized(p_.dtype) && scales_.empty(); }

  [[nodiscard]] std::vector<double> read_c(const cl::CommandQueue& queue) const {
    const cl::Buffer c(operands_.c, true);
    Bytes bytes(c.getInfo<CL_MEM_SIZE>());
    queue.enqueueReadBuffer(c, CL_TRUE, 0, bytes.size(), bytes.data());
    if (holds_sums()) {
      std::vector<std::int32_t> sums(c_.values.size());
      std::memcpy(sums.data(), bytes.data(), bytes.size());
      return {sums.begin(), sums.end()};
    }
    const std::vector<float> values = decode(bytes, info(p_.dtype).c);
    return {values.begin(), values.end()};
  }

  [[nodiscard]] double expected_at(std::int64_t batch, std::int64_t row, std::int64_t column) const {
    double sum = bias_.empty() ? 0 : bias_[to_size(column)];
    for (std::int64_t i = 0; i < p_.k; ++i) {
      sum += (a_.at(batch, row, i, p_.trans_a) - operands_.a_zero) *
             (b_.at(batch, i, column, p_.trans_b) - operands_.b_zero);
    }
    if (!scales_.empty()) {
      return scales_[to_size(column) % scales_.size()].apply(static_cast<std::int32_t>(sum), operands_.c_zero,
                                                             p_.dtype);
    }
    return operands_.alpha * sum + (operands_.beta == 0 ? 0 : operands_.beta * c_.at(batch, row, column, false));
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
  HostMatrix a_, b_, c_;
  runtime::Operands operands_;
  std::vector<std::int32_t> bias_;
  std::vector<Requantization> scales_;
};

}  // namespace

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
