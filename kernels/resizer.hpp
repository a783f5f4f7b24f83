// Finds the few numbers of a plan that depend on the length, so that it can move to others without planning anew.
#pragma once

#include <optional>
#include <vector>

#include "core/range.hpp"
#include "kernels/launch_plan.hpp"

namespace gemmsmith {

/// Without a layout, the matrices are dense at every length.
Layout layout_at(const Problem& problem, const std::optional<Layout>& given);

/// One problem of a range, with the values of the names that depend on its length.
class Sizes {
 public:
  /// It starts at the longest.
  Sizes(const Range& range, const std::optional<Layout>& layout);

  void set_length(std::int64_t length);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const Scope& scope() const { return scope_; }

 private:
  Range range_;
  std::optional<Layout> given_;
  Problem problem_;
  Layout layout_;
  Scope scope_;
};

class PlanResizer {
 public:
  /// `sizes` has the names that will vary, with the values for which `plan` is the kernel's.
  PlanResizer(const Kernel& kernel, const LaunchPlan& plan, const Scope& sizes);

  /// Whether those sizes need the same builds, launches, temporaries and packed B. The rest take only such sizes.
  [[nodiscard]] bool fits(const Scope& sizes) const;
  /// Enlarges the temporaries that are too small.
  void make_room(LaunchPlan& plan, const Scope& sizes) const;
  /// Appends the value of each of `numbers`. A call has no time to work them out.
  void evaluate(const Scope& sizes, std::vector<std::int64_t>& values) const;

  /// A number in a launch that depends on the length.
  struct Number {
    std::size_t launch;
    std::optional<std::size_t> argument;  ///< none for the grid
    std::size_t axis;                     ///< of a grid or a vector
    Expression formula;

    /// Returns whether the plan had another value.
    bool set(LaunchPlan& plan, std::int64_t value) const;
  };
  [[nodiscard]] const std::vector<Number>& numbers() const { return numbers_; }

 private:
  struct Room {
    std::size_t temporary;
    Expression width, height;
  };

  void add_launch(const LaunchPlan& plan, std::size_t index, const Scope& fixed, const Scope& sizes);
  void add_invariant(const Expression& formula, const Scope& sizes);

  std::vector<std::pair<Expression, std::optional<std::int64_t>>> invariants_;  ///< with their values
  std::vector<Number> numbers_;
  std::vector<Room> rooms_;
};

/// All of one launch, with their formulas as the manifest has them.
std::vector<PlanResizer::Number> numbers_in_arguments(const LaunchPlan& plan, std::size_t index);

}  // namespace gemmsmith
