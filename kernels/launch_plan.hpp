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
  Format format = kFloat32;
  const Temporary* definition = nullptr;  ///< in the family; null if it has no bytes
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
  const Stage* stage = nullptr;
};

struct LaunchPlan {
  Problem problem;
  Layout layout;
  std::vector<PlannedTemporary> temporaries;
  std::vector<Launch> launches;                ///< for a library, what follows its call
  std::optional<Launch> without_product = {};  ///< in their place where alpha is 0, since A and B must then not be read
  Scope scope = {};                            ///< in which the family's expressions gave these numbers

  /// The launches, and then `without_product`.
  [[nodiscard]] std::size_t launch_count() const { return launches.size() + (without_product ? 1 : 0); }
  [[nodiscard]] Launch& launch(std::size_t index) {
    return index < launches.size() ? launches[index] : without_product.value();
  }
  [[nodiscard]] const Launch& launch(std::size_t index) const {
    return index < launches.size() ? launches[index] : without_product.value();
  }

  /// Whether the temporary is a part of the packed weights, and so outlasts a call.
  [[nodiscard]] bool is_packed_once(const PlannedTemporary& temporary) const {
    return temporary.is_for_rhs && problem.rhs_constant;
  }
  [[nodiscard]] bool runs_in_each_call(const Launch& launch) const { return !launch.reusable || !problem.rhs_constant; }
};

/// Throws Unsupported if the arithmetic fails.
std::int64_t value_of(const Expression& expression, const Scope& scope);

/// In bytes, beyond the operands.
struct MemoryNeed {
  std::int64_t temporaries = 0;
  std::int64_t rhs_copy = 0;  ///< for another B, in the form that calls read it
};

MemoryNeed memory_need(const LaunchPlan& plan);

/// Equal for plans that launch the same builds in the same work-groups.
std::string launches_key(const LaunchPlan& plan);

/// Throws Unsupported if the kernel cannot do this problem on its device, and InputError if the layout is impossible.
/// Without a layout, it is the dense one.
LaunchPlan make_plan(const Kernel& kernel, const Problem& problem, const std::optional<Layout>& given = {});

}  // namespace gemmsmith
