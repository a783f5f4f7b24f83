#include "worker/fixture.hpp"

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace gemmsmith {
namespace {

constexpr std::size_t kGuardBytes = 16384;  // a multiple of any device's sub-buffer alignment

constexpr std::size_t kChunkBytes = 8 << 20;  // of A or B, read at once, so that the host needs no copy of them

// Repeated, this is a large number as a float or an int32 and a fraction as a half, so no unwritten element passes.
// It is no NaN, because CLBlast computes 0 * C and would fail for that alone.
constexpr std::byte kPoison{0x5b};

template <typename Element>
cl::Buffer to_device(const std::vector<Element>& values, const cl::Context& context, const cl::CommandQueue& queue) {
  if (values.empty()) return {};
  const std::size_t size = values.size() * sizeof(Element);
  cl::Buffer buffer(context, CL_MEM_READ_WRITE, size);
  queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, size, values.data());
  return buffer;
}

/// The device repeats the pattern itself, which is far quicker than sending it all.
cl::Buffer repeated_on_device(const std::vector<float>& pattern, std::int64_t count, const Format& format,
                              const cl::CommandQueue& queue) {
  const Bytes period = encode(pattern, format);
  const auto size = to_size(format.bytes_for(count));
  cl::Buffer buffer(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, size);
  queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, period.size(), period.data());
  for (std::size_t done = period.size(); done < size; done *= 2) {
    queue.enqueueCopyBuffer(buffer, buffer, 0, done, std::min(done, size - done));
  }
  return buffer;
}

/// Shared by all fixtures: fresh pages for each result would cost more than checking it.
std::span<std::byte> scratch(std::size_t which, std::size_t size) {
  static std::array<Bytes, 2> buffers;
  Bytes& buffer = buffers.at(which);
  if (buffer.size() < size) buffer.resize(size);
  return {buffer.data(), size};
}

void run(PreparedGemm& gemm, const runtime::Operands& operands) {
  gemm.bind(operands);
  gemm.activate();
  gemm.enqueue(0, nullptr);
  gemm.copy_result();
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
  const std::int64_t inputs = bytes('A', problem.m * problem.k, type.a) + bytes('B', problem.k * problem.n, type.b);
  return 2 * inputs + bytes('C', problem.m * problem.n, type.plain_c());
}

std::int64_t Fixture::host_bytes_needed(const Problem& problem) {
  const DataTypeInfo& type = info(problem.dtype);
  const std::int64_t elements = problem.m * problem.n * problem.b;
  return type.plain_c().bytes_for(elements) + (is_quantized(problem.dtype) ? 2 * type.c.bytes_for(elements) : 0);
}

Fixture::Fixture(const Problem& problem, const cl::Context& context, cl::CommandQueue queue)
    : problem_(problem),
      queue_(std::move(queue)),
      elements_(problem.m * problem.n * problem.b),
      product_check_(Inputs::exact(problem)) {
  const cl_buffer_region region{kGuardBytes, to_size(info(problem.dtype).plain_c().bytes_for(elements_))};
  guarded_c_ = cl::Buffer(context, CL_MEM_READ_WRITE, region.size + 2 * kGuardBytes);
  c_ = guarded_c_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region);
  exact_ = timed_ = upload(product_check_.inputs(), context);
  if (is_quantized(problem.dtype)) {
    exact_.requantization = {};
    exact_.channel_requantization = nullptr;
  } else {
    const Inputs realistic = Inputs::realistic(problem);
    timed_ = upload(realistic, context);
    precision_check_.emplace(realistic);
  }
}

runtime::Operands Fixture::upload(const Inputs& inputs, const cl::Context& context) {
  const auto kept = [&](const auto& values) { return uploaded_.emplace_back(to_device(values, context, queue_))(); };
  const bool has_one_scale = is_quantized(problem_.dtype) && !is_per_channel(problem_.dtype);
  const auto repeated = [&](const std::vector<float>& pattern, std::int64_t elements, const Format& format) {
    return uploaded_.emplace_back(repeated_on_device(pattern, elements * problem_.b, format, queue_))();
  };
  return {.a = repeated(inputs.a_pattern, problem_.m * problem_.k, info(problem_.dtype).a),
          .b = repeated(inputs.b_pattern, problem_.k * problem_.n, info(problem_.dtype).b),
          .c = c_(),
          .bias = kept(inputs.bias),
          .requantization = has_one_scale ? std::optional(inputs.requantization.front()) : std::nullopt,
          .channel_requantization = has_one_scale ? nullptr : kept(inputs.requantization),
          .a_zero = inputs.a_zero,
          .b_zero = inputs.b_zero,
          .c_zero = inputs.c_zero};
}

Fault Fixture::run_guarded(PreparedGemm& gemm, const runtime::Operands& operands, std::span<std::byte> result) {
  // A word-sized pattern fills several times faster than a byte on some drivers.
  const std::array pattern{kPoison, kPoison, kPoison, kPoison};
  queue_.enqueueFillBuffer(guarded_c_, pattern, 0, result.size() / 4 * 4 + 2 * kGuardBytes);
  run(gemm, operands);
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
  const auto holds = [&](cl_mem handle, const std::vector<float>& pattern, const Format& format) {
    const cl::Buffer buffer(handle, true);
    const Bytes period = encode(pattern, format);
    const std::size_t size = buffer.getInfo<CL_MEM_SIZE>();
    const std::size_t chunk = (kChunkBytes / period.size() + 1) * period.size();
    for (std::size_t start = 0; start < size; start += chunk) {
      const auto found = scratch(0, std::min(chunk, size - start));
      queue_.enqueueReadBuffer(buffer, CL_TRUE, start, found.size(), found.data());
      for (std::size_t at = 0; at < found.size(); at += period.size()) {
        if (std::memcmp(&found[at], period.data(), std::min(period.size(), found.size() - at)) != 0) return false;
      }
    }
    return true;
  };
  const DataTypeInfo& type = info(problem_.dtype);
  const Inputs& exact = product_check_.inputs();
  const Inputs timed = Inputs::realistic(problem_);
  return holds(exact_.a, exact.a_pattern, type.a) && holds(exact_.b, exact.b_pattern, type.b) &&
         holds(timed_.a, timed.a_pattern, type.a) && holds(timed_.b, timed.b_pattern, type.b);
}

Fault Fixture::verify(PreparedGemm& gemm) {
  const DataTypeInfo& type = info(problem_.dtype);
  const auto product = scratch(0, to_size(type.plain_c().bytes_for(elements_)));
  if (Fault fault = run_guarded(gemm, exact_, product)) return fault;
  if (Fault fault = product_check_.check(product)) return fault;

  if (!precision_check_) {
    const auto requantized = scratch(1, to_size(type.c.bytes_for(elements_)));
    if (Fault fault = run_guarded(gemm, timed_, requantized)) return fault;
    if (!right_requantized_.empty() &&
        std::memcmp(requantized.data(), right_requantized_.data(), requantized.size()) == 0) {
      return std::nullopt;
    }
    Fault fault = check_requantized(product_check_.inputs(), product, requantized);
    if (!fault) right_requantized_.assign(requantized.begin(), requantized.end());
    return fault;
  }
  run(gemm, timed_);
  Bytes last_row(to_size(type.c.bytes_for(precision_check_->columns())));
  const std::size_t offset = to_size(type.c.bytes_for(elements_ - problem_.n));
  queue_.enqueueReadBuffer(c_, CL_TRUE, offset, last_row.size(), last_row.data());
  return precision_check_->check(last_row);
}

}  // namespace gemmsmith
