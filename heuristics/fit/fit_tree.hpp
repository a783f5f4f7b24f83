// Fits one tree to some shapes of a timing table.
#pragma once

#include <optional>
#include <vector>

#include "heuristics/fit/candidates.hpp"
#include "heuristics/fit/features.hpp"
#include "heuristics/fit/fitted_tree.hpp"
#include "heuristics/fit/objective.hpp"

namespace gemmsmith {

/// What the format that a tree will be written in can express. By default, that is anything.
struct FitTarget {
  std::function<Timings(const Timings&)> runnable = {};  ///< keeps the timings of the kernels that it can run
  CandidateTable::Narrowing narrow = {};                 ///< makes a guard one that it can test
  const std::vector<Feature>* features = &all_features();
  bool tests_only_sizes = false;
  bool has_only_thresholds = false;
  const KernelChoice* generic = nullptr;  ///< in place of ours, which it cannot run
};

enum class Form {
  automatic,   ///< a leaf may choose among a few configurations by their predicted times
  thresholds,  ///< each leaf names one
};

struct FitOptions {
  std::optional<std::size_t> max_kernels = {};  ///< by default, as many as the device and the teacher can make use of
  std::size_t max_leaves = 64;
  FitTarget target = {};
  Objective objective = Objective::ratio;
  std::optional<std::size_t> max_packings = {};  ///< forms of a constant B
  Form form = Form::automatic;
  /// For the problems that no tuned configuration is legal for, in place of our generic choice. It may be none.
  std::optional<KernelChoice> fallback = {};
  const Tree* previous = nullptr;  ///< its parts stay, unless the timings show a gain beyond the noise
};

/// The most configurations that a tree on these shapes can have.
std::size_t most_kernels(const CandidateTable& table, const std::vector<std::size_t>& shapes,
                         const FitOptions& options);

/// Learns only from `shapes`, which must all have a time. If every measured configuration has a guard, leaves
/// end in the fallback. The tree never chooses a recorded failure, even if that takes it beyond the limits.
FittedTree fit_tree(const CandidateTable& table, const std::vector<std::size_t>& shapes, const FitOptions& options);

}  // namespace gemmsmith
