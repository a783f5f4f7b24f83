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

struct PlannedNumbers {
  NumberType type;
  std::size_t count;
  std::array<std::int64_t, 4> values = {};
};

using PlannedArgument = std::variant<Operand, TemporaryIndex, PlannedNumbers, float, std::nullptr_t>;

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
  std::map<std::size_t, ImageView> images = {};  ///< by the place among the arguments, each with its element

  /// The grid in whole work-groups.
  [[nodiscard]] Extent whole_grid() const;
  /// Equal for launches of the same build in the same work-groups.
  [[nodiscard]] std::string key() const;
  [[nodiscard]] bool takes(Operand operand) const;
};

struct LaunchPlan {
  Problem problem;
  Layout layout;
  std::vector<PlannedTemporary> temporaries;
  std::vector<Launch> launches;                ///< for a library, what follows its call
  std::optional<Launch> without_product = {};  ///< in their place where alpha is 0, since A and B must then not be read
  /// If the launches read a copy of a constant B where they would read the caller's: the layout of that copy.
  std::optional<MatrixLayout> copied_rhs = {};
  Scope scope = {};                ///< in which the family's expressions gave these numbers
  std::string packing = {};        ///< plans with the same one can share their packed or copied B
  bool takes_any_offsets = false;  ///< as its family does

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
  /// Whether the calls read B as it is stored, and not only a packed form.
  [[nodiscard]] bool reads_plain_rhs() const;
  /// Whether one of the family's own launches gets the operand.
  [[nodiscard]] bool takes(Operand operand) const;
  [[nodiscard]] bool runs_in_each_call(const Launch& launch) const { return !launch.reusable || !problem.rhs_constant; }
};

/// Throws Unsupported if the arithmetic fails.
std::int64_t value_of(const Expression& expression, const Scope& scope);

/// In bytes, beyond the operands.
struct MemoryNeed {
  std::int64_t temporaries = 0;
  // For another B, in the forms that calls read it.
  std::int64_t packed_rhs = 0;
  std::int64_t plain_rhs = 0;

  [[nodiscard]] std::int64_t rhs_copy() const { return packed_rhs + plain_rhs; }
};

MemoryNeed memory_need(const LaunchPlan& plan);

/// Throws Unsupported if the kernel cannot do this problem on its device, and InputError if the layout is impossible.
/// Without a layout, it is the dense one.
LaunchPlan make_plan(const Kernel& kernel, const Problem& problem, const std::optional<Layout>& given = {},
                     WeightStorage storage = WeightStorage::copied);

}  // namespace gemmsmith
