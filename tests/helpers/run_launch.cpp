// Another engine, as far as `gemmsmith source` is concerned: it links OpenCL alone, and knows only what
// docs/workbench.md says of launch.json. It runs the folder that it is given on the CPU, and checks every element of C.
// If the folder has files such as A.bin, those are the operands, and it prints the bytes of C instead.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/cl_half.h>

#include <CL/opencl.hpp>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>

namespace {

using Description = nlohmann::json;
using Numbers = std::vector<int>;

/// Calls `action` with a function that makes an element of this type from a whole number.
template <typename Action>
void with_element(const std::string& element, Action action) {
  if (element == "float") return action([](int x) { return static_cast<float>(x); });
  if (element == "half") return action([](int x) { return cl_half_from_float(static_cast<float>(x), CL_HALF_RTE); });
  if (element == "int") return action([](int x) { return x; });
  action([](int x) { return static_cast<cl_uchar>(x); });
}

std::vector<char> bytes_of(const Numbers& numbers, const std::string& element) {
  std::vector<char> bytes;
  with_element(element, [&](auto make) {
    for (const int number : numbers) {
      const auto value = std::bit_cast<std::array<char, sizeof(make(0))>>(make(number));
      bytes.insert(bytes.end(), value.begin(), value.end());
    }
  });
  return bytes;
}

class Engine {
 public:
  explicit Engine(const std::filesystem::path& folder)
      : folder_(folder), description_(Description::parse(std::ifstream(folder / "launch.json"))) {
    for (const Description& buffer : description_["buffers"]) allocate(buffer);
  }

  /// B is packed once, and the rest runs twice, as in an application.
  std::vector<char> result() {
    for (const bool is_first : {true, false}) {
      for (const Description& launch : description_["launches"]) {
        if (is_first || launch["packs_rhs"] == false) run(launch);
      }
    }
    std::vector<char> found(description_["buffers"][2]["bytes"].get<std::size_t>());
    queue_.enqueueReadBuffer(cl::Buffer(memory_.at("C")(), true), CL_TRUE, 0, found.size(), found.data());
    return found;
  }

  bool gives_the_product() { return result() == bytes_of(product(), description_["buffers"][2]["element"]); }

 private:
  static cl::Device cpu() {
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    for (const cl::Platform& platform : platforms) {
      cl_device_id device = nullptr;
      if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS) return cl::Device(device);
    }
    throw std::runtime_error("there is no CPU device");
  }

  void allocate(const Description& buffer) {
    const std::string name = buffer["name"];
    if (buffer.contains("image")) {
      const Description& image = buffer["image"];
      const cl::ImageFormat format(CL_RGBA, image["element"] == "half" ? CL_HALF_FLOAT : CL_FLOAT);
      memory_[name] = cl::Image2D(context_, CL_MEM_READ_WRITE, format, image["width"], image["height"]);
      return;
    }
    std::vector<char> bytes(buffer["bytes"], buffer.value("zeroed", false) ? 0 : 0x5b);
    if (std::ifstream file(folder_ / (name + ".bin"), std::ios::binary); file) {
      if (!file.read(bytes.data(), std::ssize(bytes)) || file.peek() != EOF) {
        throw std::runtime_error(name + " has another size");
      }
    } else if (buffer["role"] == "operand" && name != "C") {
      Numbers& numbers = operands_[name];
      const std::vector<std::size_t> shape = buffer["shape"];
      numbers.resize(shape[0] * shape[1] * shape[2]);
      // Mostly zeros, so that the sums fit a byte.
      for (int& number : numbers) number = random_() % 4 == 0 ? static_cast<int>(random_() % 3) : 0;
      bytes = bytes_of(numbers, buffer["element"]);
    }
    memory_[name] = cl::Buffer(context_, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data());
  }

  void set_argument(cl::Kernel& kernel, cl_uint index, const Description& argument) {
    const std::string type = argument["type"];
    if (type == "buffer" || type == "image") {
      const auto found = memory_.find(argument["name"]);
      cl_mem memory = found != memory_.end() ? found->second() : nullptr;
      kernel.setArg(index, sizeof(cl_mem), &memory);
      return;
    }
    const Description& value = argument["value"];
    if (type == "float") kernel.setArg<cl_float>(index, value);
    if (type == "float3") kernel.setArg(index, cl_float3{{value[0], value[1], value[2]}});
    if (type == "int") kernel.setArg<cl_int>(index, value);
    if (type == "long") kernel.setArg<cl_long>(index, value);
    if (type == "int2") kernel.setArg(index, cl_int2{{value[0], value[1]}});
    if (type == "int3") kernel.setArg(index, cl_int3{{value[0], value[1], value[2]}});
    if (type == "int4") kernel.setArg(index, cl_int4{{value[0], value[1], value[2], value[3]}});
    if (type == "long4") kernel.setArg(index, cl_long4{{value[0], value[1], value[2], value[3]}});
    if (type == "long3") kernel.setArg(index, cl_long3{{value[0], value[1], value[2]}});
  }

  void run(const Description& launch) {
    std::ifstream source(folder_ / launch["source"].get<std::string>());
    const cl::Program program(context_, std::string(std::istreambuf_iterator<char>(source), {}));
    program.build(launch["options"].get<std::string>().c_str());
    cl::Kernel kernel(program, launch["kernel"].get<std::string>().c_str());
    cl_uint index = 0;
    for (const Description& argument : launch["arguments"]) set_argument(kernel, index++, argument);
    const auto range = [](const Description& sizes) { return cl::NDRange(sizes[0], sizes[1], sizes[2]); };
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, range(launch["global"]), range(launch["local"]));
  }

  Numbers product() {
    const Description& problem = description_["problem"];
    const auto [m, n, k, b] = std::array<std::size_t, 4>{problem["m"], problem["n"], problem["k"], problem["b"]};
    const auto [trans_a, trans_b] = std::array<bool, 2>{problem["trans_a"], problem["trans_b"]};
    const Numbers& lhs = operands_["A"];
    const Numbers& rhs = operands_["B"];
    Numbers c(b * m * n);
    for (std::size_t at = 0; at < c.size(); ++at) {
      const auto [batch, row, column] = std::array{at / n / m, at / n % m, at % n};
      if (operands_.contains("bias")) c[at] = operands_["bias"][column];
      for (std::size_t i = 0; i < k; ++i) {
        c[at] += lhs[batch * m * k + (trans_a ? i * m + row : row * k + i)] *
                 rhs[batch * k * n + (trans_b ? column * k + i : i * n + column)];
      }
    }
    return c;
  }

  std::filesystem::path folder_;
  Description description_;
  cl::Context context_{cpu()};
  cl::CommandQueue queue_{context_};
  std::mt19937 random_{1};
  std::map<std::string, cl::Memory> memory_;
  std::map<std::string, Numbers> operands_;
};

}  // namespace

int main(int /*argc*/, char** argv) try {
  const std::filesystem::path folder = argv[1];
  if (std::filesystem::exists(folder / "A.bin")) {
    std::ranges::copy(Engine(folder).result(), std::ostreambuf_iterator(std::cout));
  } else {
    std::cout << (Engine(folder).gives_the_product() ? "right" : "wrong");
  }
} catch (const std::exception& error) {
  std::cout << error.what();
  return 1;
}
