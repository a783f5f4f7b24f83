// Works out what to build, allocate and launch for one GEMM. A pure function, so it is tested without a device.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "kernels/kernel.hpp"

namespace gemmsmith {

struct ProgramSpec {
  std::string source;
  std::string options;
  std::string ptx_target = {};  ///< like the next, a change to what NVIDIA's compiler makes
  std::int64_t max_registers = 0;
  /// For OpenCL C 1.2, since some drivers claim a version that they cannot compile.
  std::string fallback_options = {};
};

struct PlannedTemporary {
  std::string name = {};
  std::int64_t bytes = 0;  ///< 0 if no planned launch uses it
  bool is_zeroed = false;
  bool is_for_rhs = false;  ///< a reusable launch takes it
  bool is_image = false;
  std::int64_t pixels_wide = 0;
  std::int64_t pixels_high = 0;
  Encoding encoding = Encoding::float32;  ///< of an image's channels
};

using PlannedArgument = std::variant<Operand, TemporaryIndex, std::int32_t, std::int64_t, Extent>;

struct Launch {
  std::string kernel;
  ProgramSpec program;
  std::vector<PlannedArgument> arguments;
  Extent grid;        ///< work items needed; the launch rounds this up to whole work-groups
  Extent work_group;  ///< within the device's limits; the compiled kernel's own limit may shrink it further
  bool work_group_is_fixed;
  bool reusable;
  bool is_helper = false;  ///< it is not one of the family's own stages
};

struct LaunchPlan {
  Problem problem;
  Layout layout;
  std::vector<PlannedTemporary> temporaries;
  std::vector<Launch> launches;                ///< for a library, what follows its call
  std::optional<Launch> without_product = {};  ///< in their place where alpha is 0, since A and B must then not be read
};

/// In bytes, beyond the operands.
struct MemoryNeed {
  std::int64_t temporaries = 0;
  std::int64_t rhs_copy = 0;  ///< for another B, in the form that calls read it
};

MemoryNeed memory_need(const LaunchPlan& plan);

/// Throws Unsupported if the kernel cannot do this problem on its device, and InputError if the layout is impossible.
/// Without a layout, it is the dense one.
LaunchPlan make_plan(const Kernel& kernel, const Problem& problem, const std::optional<Layout>& given = {});

}  // namespace gemmsmith
