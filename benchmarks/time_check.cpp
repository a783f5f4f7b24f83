// The time that `Context::choose` takes for each configuration that a model chooses, apart from compiling: at its first
// use, and at a later start. It reads lines of "M N K B". Usage: gemmsmith-time-check MODEL DTYPE FOLDER < sizes

#include <fmt/format.h>

#include <chrono>
#include <iostream>
#include <set>

#include "core/data_type.hpp"
#include "gemmsmith/runtime.hpp"
#include "runtime/opencl.hpp"

namespace gemmsmith::runtime {
namespace {

void forget_checks(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".check") std::filesystem::remove(entry);
  }
}

void time_choices(const std::string& model, DataType dtype, const std::filesystem::path& folder) {
  const cl::Device device = all_devices().at(0);
  const cl::Context opencl(device);
  const Selector selector(model, device());
  std::filesystem::create_directories(folder);
  std::set<std::string> seen;
  fmt::print("first_ms,later_ms,config\n");
  for (Problem problem{.dtype = dtype}; std::cin >> problem.m >> problem.n >> problem.k >> problem.b;) {
    const std::string config(selector.select(problem).config);
    if (!seen.insert(config).second) continue;
    const auto choose_ms = [&] {
      const Context context(opencl(), device(), {.cache_folder = folder});
      context.compile(config, problem);
      const auto start = std::chrono::steady_clock::now();
      if (context.choose(selector, problem) != config) throw std::runtime_error(context.warning());
      return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    };
    choose_ms();  // whatever the driver compiles at a first launch
    forget_checks(folder);
    const double first_ms = choose_ms();
    fmt::print("{:.2f},{:.2f},{}\n", first_ms, choose_ms(), config);
  }
}

}  // namespace
}  // namespace gemmsmith::runtime

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  gemmsmith::runtime::time_choices(words.at(0), gemmsmith::parse_data_type(words.at(1)), words.at(2));
} catch (const std::exception& error) {
  std::cerr << error.what() << "\nUsage: gemmsmith-time-check MODEL DTYPE FOLDER < sizes\n";
  return 1;
}
