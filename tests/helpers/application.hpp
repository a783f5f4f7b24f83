// A user of the runtime library, with its buffers.
#pragma once

#include "gemmsmith/runtime.hpp"
#include "runtime/verify/elements.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/gemm_case.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {

using Kind = runtime::Error::Kind;

inline const std::string& first_start(const char* family) { return builtin().at(family).starts.front().config.text; }

struct Application {
  explicit Application(const runtime::Options& options = {}, cl_device_type type = CL_DEVICE_TYPE_CPU)
      : device(OpenDevice::find(type).value()), context(device.context(), device.programs->device()(), options) {}

  [[nodiscard]] runtime::Plan plan(const std::string& config, const Problem& problem) const {
    return {context, device.queue(), config, problem};
  }

  cl_mem buffer_of(Bytes bytes) {
    return buffers.emplace_back(device.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data())();
  }
  cl_mem filled(std::int64_t count, float value) {
    return buffer_of(encode(std::vector(to_size(count), value), kFloat32));
  }

  [[nodiscard]] std::vector<float> values_in(cl_mem memory) const {
    const cl::Buffer buffer(memory, true);
    std::vector<float> values(buffer.getInfo<CL_MEM_SIZE>() / sizeof(float));
    device.queue.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(float), values.data());
    return values;
  }

  OpenDevice device;
  runtime::Context context;
  std::vector<cl::Buffer> buffers;
};

inline void check_error(Kind kind, const std::string& text, const std::function<void()>& action) {
  try {
    action();
    FAIL("no error, instead of " << text);
  } catch (const runtime::Error& error) {
    CHECK_THAT(error.what(), mentions(text));
    CHECK(error.kind() == kind);
  }
}

}  // namespace gemmsmith::testing
