// Another GEMM library that the worker can verify and time. Each is one file in backends/, which registers itself.
// The families that name it as their `library` give it its roles.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "kernels/kernel.hpp"
#include "worker/prepared_gemm.hpp"

namespace gemmsmith {

/// The functions throw Unsupported if the library cannot be loaded, or cannot serve the device or the problem.
struct Backend {
  std::string (*version)(const cl::Device& device);
  std::unique_ptr<PreparedGemm> (*prepare)(const Kernel& kernel, const Problem& problem, const cl::CommandQueue& queue);
  /// Null for a library that builds only in its first call.
  void (*compile)(const Kernel& kernel, const Problem& problem, const cl::CommandQueue& queue) = nullptr;
};

/// Returns whether the name was free, which lets a constant's initialiser call it.
bool register_backend(const std::string& name, Backend backend);

const std::map<std::string, Backend>& backends();

/// Throws Unsupported if the worker was built without it.
const Backend& backend_named(const std::string& name);

}  // namespace gemmsmith
