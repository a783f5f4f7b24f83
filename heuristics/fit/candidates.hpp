// What a fit chooses from: a dense table of candidates by shapes. A cell is a time, a failure, illegal, or not
// measured, and the last is neither slow nor safe.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "heuristics/selector/model.hpp"
#include "heuristics/timings/table.hpp"

namespace gemmsmith {

/// Something that a tree can choose, at the price of one build at the application's start-up. A configuration that
/// compiles a size in is therefore a candidate of its own for each value of that size.
struct Candidate {
  std::size_t config;  ///< in the timings
  KernelChoice choice;
  std::vector<Cell> cells;   ///< by shape
  std::string packing = {};  ///< of a constant B; see kernels/packing.hpp
  Expression verified{0};    ///< the problems within its guard that it is known to get right
  std::optional<Work> work = {};
};

/// Leaves out the baseline, and every configuration that is ruled out. Where the timings record their checks, a
/// candidate's guard keeps it to what was verified. Past 8 million cells it also leaves out the least promising.
struct CandidateTable {
  /// May narrow a candidate's guard, given the most batches that it ran with, or refuse the candidate.
  using Narrowing = std::function<std::optional<Expression>(const Expression& guard, std::int64_t batches)>;

  explicit CandidateTable(const TimingTable& table, const Narrowing& narrow = {});
  explicit CandidateTable(const Timings& timings, const Narrowing& narrow = {})
      : CandidateTable(TimingTable(timings), narrow) {}
  /// Of only these configurations, in rising order.
  CandidateTable(const TimingTable& table, std::vector<std::size_t> configs, const Narrowing& narrow);

  /// The shapes that have a time.
  [[nodiscard]] std::vector<std::size_t> timed_shapes() const;
  /// Those of them that the application calls. On the ones that a tuning added, "best" is the best of only a few.
  [[nodiscard]] std::vector<std::size_t> called_shapes() const;
  /// Those of them on which candidates were compared. A single time is the best by default.
  [[nodiscard]] std::vector<std::size_t> scored_shapes() const;
  /// How much each of `some` counts, scaled to a mean of 1: its number of calls. Shapes that were only added nearby
  /// together count at most as much as the others.
  [[nodiscard]] std::vector<double> weights_of(const std::vector<std::size_t>& some) const;
  /// How far two timings of one cell of `some` usually lie apart, as a logarithm; 0 if too few were repeated to tell.
  [[nodiscard]] double noise_of(const std::vector<std::size_t>& some) const;
  /// How many candidates have a time on a shape.
  [[nodiscard]] std::size_t timed_on(std::size_t shape) const;
  /// The candidate with the best time on a shape, if any has one.
  [[nodiscard]] const Candidate* winner(std::size_t shape) const;
  /// The one with the configuration of a choice, and if several have, with its guard. Null if there is none.
  [[nodiscard]] const Candidate* find(const KernelChoice& choice) const;

  bool is_of_cpu;
  std::vector<Shape> shapes;
  std::vector<Candidate> candidates;
  std::vector<double> best_us;  ///< by shape: the least `ranked_us`; 0 without a time
  std::vector<double> worst_us;
  std::vector<Cell> baseline;
  std::set<std::string> ever_failed;  ///< configurations, be they candidates or not; `unsupported` is no failure

 private:
  void add(Candidate candidate, const std::vector<Scope>& scopes);
};

}  // namespace gemmsmith
