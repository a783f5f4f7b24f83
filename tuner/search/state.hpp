// A table of timings as the search sees it: with what may still be measured, and what is on its way.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "heuristics/fit/packings.hpp"
#include "heuristics/timings/table.hpp"
#include "tuner/measure/measurer.hpp"

namespace gemmsmith {

class SearchState : private TimingTable {
 public:
  /// Takes over what `stored` holds about these shapes, so that a rerun continues where the last one stopped.
  /// `added` are those that the workload does not have.
  SearchState(const Timings& stored, const std::vector<Family>& families, const std::vector<Shape>& workload,
              const std::vector<Shape>& added = {});

  [[nodiscard]] const TimingTable& table() const { return *this; }
  using TimingTable::config, TimingTable::config_count, TimingTable::kernel, TimingTable::timings;
  using TimingTable::has_time, TimingTable::is_baseline, TimingTable::is_ruled_out;
  using TimingTable::problem, TimingTable::shape_count;
  [[nodiscard]] const Scope& scope(std::size_t shape) const { return shapes_[shape].scope; }
  [[nodiscard]] bool contains(const std::string& config_text) const { return find_config(config_text).has_value(); }

  /// From now on, only the listed cells can be measured.
  void limit_to(const Listing& listing);
  [[nodiscard]] bool is_listed() const { return bool{listing_has_}; }
  /// From now on, configurations with other packings are left out wherever B is constant.
  void keep_to(Packings packings);
  /// Empty until `keep_to`.
  [[nodiscard]] const Packings& packings() const { return packings_; }

  /// Its number. The problem must be new.
  std::size_t add(const Shape& shape);
  /// The number of the configuration, which is added if it is new.
  std::size_t add(const Config& config);
  /// Adds the choices of the included selector for this device, or else of all for its kind, and returns their numbers.
  std::vector<std::size_t> add_included();
  /// Adds the manifests' starting points for this device, and returns their numbers.
  std::vector<std::size_t> add_starts();
  /// Adds the baseline, if it is among the families.
  std::optional<std::size_t> add_baseline();

  /// The cell is on its way to being measured, and is not asked for again.
  void expect(std::size_t config, std::size_t shape) { configs_[config].is_expected[shape] = true; }
  /// The cell will not be measured after all.
  void give_up(std::size_t config, std::size_t shape) { configs_[config].is_expected[shape] = false; }
  [[nodiscard]] bool is_expected(std::size_t config, std::size_t shape) const;
  void record(const Attempt& attempt);
  /// A number for attempts that are timed side by side.
  std::size_t new_comparison() { return ++last_comparison_; }
  /// How many times this run has taken alone on the shape since its last comparison.
  [[nodiscard]] std::size_t alone_since_comparison(std::size_t shape) const { return shapes_[shape].alone; }
  /// Nothing more is tried on the shape in this run.
  void close(std::size_t shape) { shapes_[shape].is_closed = true; }
  [[nodiscard]] bool is_closed(std::size_t shape) const { return shapes_[shape].is_closed; }
  /// The configurations and shapes that an earlier run found `unsupported`. They count as untried.
  [[nodiscard]] const std::vector<std::pair<std::size_t, std::size_t>>& once_unsupported() const {
    return once_unsupported_;
  }

  /// The configuration's check with these transposes has begun, and is not asked for again in this run.
  void begin_check(std::size_t config, const Problem& variant) {
    configs_[config].begun.set(place_of_transposes(variant));
  }
  void pass_check(std::size_t config, const Problem& variant) {
    configs_[config].passed.set(place_of_transposes(variant));
  }
  [[nodiscard]] bool needs_check(std::size_t config, const Problem& variant) const {
    return !(configs_[config].begun | configs_[config].passed)[place_of_transposes(variant)];
  }
  [[nodiscard]] const TransposeSet& passed_checks(std::size_t config) const { return configs_[config].passed; }

  /// It needs a build for each value of some size.
  [[nodiscard]] bool is_specialised(std::size_t config) const { return configs_[config].is_specialised; }
  /// It is legal on the shape, not ruled out, and has not been tried there.
  [[nodiscard]] bool is_open(std::size_t config, std::size_t shape) const;
  /// The manifest's hints hold.
  [[nodiscard]] bool is_promising(std::size_t config, std::size_t shape) const {
    return configs_[config].hints.holds(scope(shape));
  }
  /// False if no configuration of the family can run the shape, whatever its parameters.
  [[nodiscard]] bool may_apply(const Family& family, std::size_t shape) const;
  /// Whether a new configuration is legal and promising on a shape.
  [[nodiscard]] bool suits(const Kernel& kernel, std::size_t shape) const;

  [[nodiscard]] const std::string& packing(std::size_t config) const { return configs_[config].packing; }
  /// The table's ranking of the shape, without the configurations that `keep_to` leaves out.
  [[nodiscard]] std::vector<std::size_t> ranking(std::size_t shape, std::size_t most = SIZE_MAX) const;
  /// The first in the ranking that is not specialised, since the children of such a one would serve one size only.
  [[nodiscard]] std::optional<std::size_t> leader(std::size_t shape) const;
  /// The time by which the cell ranks, which allows for the device's pace and so is never shown.
  [[nodiscard]] std::optional<double> ranked_us(std::size_t config, std::size_t shape) const;
  /// That of the first in the ranking.
  [[nodiscard]] std::optional<double> best_us(std::size_t shape) const;

 private:
  struct ConfigState {
    Expression guard, hints;
    bool is_specialised;
    std::string packing;
    TransposeSet begun = {}, passed = {};          ///< its checks of other problems than those that it was timed on
    std::optional<std::size_t> listed = {};        ///< its place in the listing
    std::map<std::size_t, bool> is_expected = {};  ///< by each shape that it was asked for or measured on
  };
  struct ShapeState {
    Scope scope;
    std::size_t alone = 0;
    bool is_closed = false;
  };

  void take_over(const Timings& stored);
  [[nodiscard]] bool allows(const std::string& packing, std::size_t shape) const;

  std::vector<ConfigState> configs_;
  std::vector<ShapeState> shapes_;
  std::vector<std::pair<std::size_t, std::size_t>> once_unsupported_;
  std::function<bool(std::size_t, const Problem&)> listing_has_;
  Packings packings_;
  std::set<std::string> packing_families_;  ///< those that have one of them
  std::size_t last_comparison_ = 0;
};

}  // namespace gemmsmith
