// A configuration's time, predicted as a weighted sum of counts of its work. All of it is integer arithmetic, so the
// generated header, `query` and the runtime agree on every processor and under any compiler flags.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/device.hpp"
#include "core/family.hpp"
#include "core/problem.hpp"

namespace gemmsmith {

/// It wraps round after five hours, where a choice is then still legal.
using Femtoseconds = std::uint64_t;
inline constexpr double kFemtosecondsInUs = 1e9;

inline constexpr std::size_t kTermCount = 46;

/// A formula sees no larger sizes, so that no count overflows. Nor can a tile be larger, or K have more parts.
inline constexpr std::int64_t kLargestCounted = 65536, kMostBatchesCounted = 4096;
inline constexpr Problem kLargestCountedProblem{kLargestCounted, kLargestCounted, kLargestCounted, kMostBatchesCounted};

/// A problem as formulas see it. A size that is cut down keeps the alignment of its rows.
struct CountedProblem {
  explicit CountedProblem(const Problem& whole);

  Problem problem;
  Scope scope;
};

/// How one configuration spreads a problem over one device.
struct Work {
  std::int64_t element_bytes = 4;
  std::int64_t compute_units = 1;
  std::int64_t tile_m = 1, tile_n = 1, step_k = 1;
  std::int64_t occupancy = 1;  ///< work-groups that a compute unit runs at once
  Expression parts{1};         ///< safe up to `kLargestCountedProblem`

  /// With whatever `cut` has that a formula can use.
  static Work of(const Cut& cut, const Device& device, DataType dtype);

  [[nodiscard]] std::array<std::int64_t, kTermCount> terms(const CountedProblem& counted) const;
};

struct CostFormula {
  Work work;
  std::array<Femtoseconds, kTermCount> weights{};

  [[nodiscard]] Femtoseconds time(const CountedProblem& counted) const;
};

struct NamedCount {
  std::string_view name;
  Expression value;
};

struct Term {
  std::string_view name;  ///< as a model file has it
  Expression condition;   ///< where it does not hold, the term is 0
  Expression count;
};

/// What `Work::terms` computes, for writing it in another language.
struct WorkInSymbols {
  std::vector<NamedCount> counts;  ///< each of the problem, of the members of `Work`, and of earlier counts
  std::vector<Term> terms;         ///< of the same; those with one condition follow each other
};

/// `wanted_parts` stands for `Work::parts`, raised to at least 1. No count is ever negative.
const WorkInSymbols& work_in_symbols();

}  // namespace gemmsmith
