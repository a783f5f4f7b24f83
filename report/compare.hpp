// What has changed between two tunings, or between two models on the same timings. docs/compare.md has the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heuristics/selector/model.hpp"
#include "heuristics/timings/timings.hpp"
#include "report/regions.hpp"

namespace gemmsmith {

struct Change {
  enum class Kind { workload, family, config, shape, region };

  Kind kind;
  std::string subject;
  double ratio;           ///< new time over old; infinite if it no longer runs
  std::size_t pairs = 1;  ///< of times that show it
  std::optional<double> old_us = {}, new_us = {};
  std::string detail = {};

  [[nodiscard]] bool is_regression() const { return ratio > 1; }
};

std::string_view name_of(Change::Kind kind);

struct Comparison {
  std::string old_device, new_device;
  DataType dtype;
  std::size_t shapes = 0;            ///< that were compared
  std::size_t left_out = 0;          ///< shapes that lack a result on one side
  double ratio = 1;                  ///< the geometric mean over the shapes that have both times
  double noise = 0;                  ///< the standard deviation of the logarithm of one ratio; 0 if it is unknown
  double swing = 0;                  ///< how far the speed moved within one of two tunings, as a logarithm
  std::vector<Change> changes = {};  ///< beyond both the noise and the tolerance, by kind and the worst first
  std::optional<TimingMethod> method = {};  ///< of the times that two tunings were compared on
  std::vector<ChangedRegion> regions = {};  ///< in which two models differ, by however little
};

/// A `tolerance` of 0.05 is 5%. Throws an InputError if the two were timed by different methods.
Comparison compare_timings(const Timings& before, const Timings& after, double tolerance);
/// One for each of `before`, with its counterpart in `after` or else with nothing.
std::vector<Comparison> compare_tunings(const std::vector<Timings>& before, const std::vector<Timings>& after,
                                        double tolerance);
Comparison compare_models(const Model& before, const Model& after, const Timings& timings, double tolerance);

/// One for each of `all` for which `before` has a tree.
std::vector<Comparison> compare_models(const Model& before, const Model& after, const std::vector<Timings>& all,
                                       double tolerance);

}  // namespace gemmsmith
