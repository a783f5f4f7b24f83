// What the search knows so far about each configuration on each shape.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/timings.hpp"
#include "heuristics/fit/packings.hpp"
#include "heuristics/table/standings.hpp"
#include "kernels/kernel.hpp"

namespace gemmsmith {

class TuningHistory {
 public:
  /// Takes over what `stored` holds about `shapes`, so that a rerun continues where the last one stopped.
  TuningHistory(const Timings& stored, const std::vector<Family>& families, std::vector<Shape> shapes);

  [[nodiscard]] const Timings& timings() const { return timings_; }
  [[nodiscard]] std::size_t config_count() const { return rows_.size(); }
  [[nodiscard]] std::size_t shape_count() const { return scopes_.size(); }
  [[nodiscard]] const Config& config(std::size_t index) const { return timings_.configs[index]; }
  [[nodiscard]] const Problem& problem(std::size_t shape) const { return timings_.shapes[shape].problem; }
  [[nodiscard]] const Scope& scope(std::size_t shape) const { return scopes_[shape]; }
  [[nodiscard]] Kernel kernel(const Config& config) const;

  /// From now on only these configurations can be measured, each once on the problems for which `exists` holds.
  void limit_to(const std::vector<Config>& configs, std::function<bool(std::size_t config, const Problem&)> exists);
  [[nodiscard]] bool is_limited() const { return bool{exists_}; }
  [[nodiscard]] std::optional<std::size_t> listed_place(std::size_t config) const { return rows_[config].listed; }

  /// From now on, configurations with other packings are left out wherever B is constant.
  void keep_to(Packings packings);
  /// Empty before that.
  [[nodiscard]] const Packings& packings() const { return packings_; }

  [[nodiscard]] bool contains(const std::string& config_text) const;
  /// The index of the configuration, which is added if it is new.
  std::size_t add(const Config& config);
  /// Adds the choices of the included selector for this device, or else of all for its kind, and returns their indices.
  std::vector<std::size_t> add_included();
  /// Adds the manifests' starting points for this device, and returns their indices.
  std::vector<std::size_t> add_starts();
  /// Adds the baseline, if it is among the families.
  std::optional<std::size_t> add_baseline();
  /// The cell is on its way to being measured, and must not be asked for again.
  void expect(std::size_t config, std::size_t shape) { rows_[config].entries[shape].is_expected = true; }
  /// It will not be measured after all.
  void give_up(std::size_t config, std::size_t shape) { rows_[config].entries[shape].is_expected = false; }
  [[nodiscard]] bool is_expected(std::size_t config, std::size_t shape) const;
  void record(const Attempt& attempt);
  /// Its check with these transposes has begun, and is not asked for again in this run.
  void begin_check(std::size_t config, const Problem& variant) {
    rows_[config].begun.set(place_of_transposes(variant));
  }
  void pass_check(std::size_t config, const Problem& variant) {
    rows_[config].passed.set(place_of_transposes(variant));
  }
  [[nodiscard]] bool needs_check(std::size_t config, const Problem& variant) const {
    return !(rows_[config].begun | rows_[config].passed)[place_of_transposes(variant)];
  }
  [[nodiscard]] const TransposeSet& passed_checks(std::size_t config) const { return rows_[config].passed; }
  /// The configurations and shapes that an earlier run found `unsupported`. They count as untried.
  [[nodiscard]] const std::vector<std::pair<std::size_t, std::size_t>>& once_unsupported() const {
    return once_unsupported_;
  }
  /// A number for attempts that are timed side by side.
  std::size_t new_comparison() { return ++last_comparison_; }
  /// Nothing more is tried on the shape in this run.
  void close(std::size_t shape) { closed_.insert(shape); }
  [[nodiscard]] bool is_closed(std::size_t shape) const { return closed_.contains(shape); }

  [[nodiscard]] bool is_baseline(std::size_t config) const { return timings_.is_baseline(config); }
  [[nodiscard]] bool has_time(std::size_t config) const { return rows_[config].has_time; }
  /// The most that any of its builds took; 0 if that is unknown.
  [[nodiscard]] std::int32_t private_bytes(std::size_t config) const { return rows_[config].private_bytes; }
  /// It failed in a way that would repeat on other shapes.
  [[nodiscard]] bool is_ruled_out(std::size_t config) const;
  /// It needs a build for each value of some size.
  [[nodiscard]] bool is_specialised(std::size_t config) const { return rows_[config].is_specialised; }
  /// It is legal on the shape, not ruled out, and has not been tried there.
  [[nodiscard]] bool is_open(std::size_t config, std::size_t shape) const;
  /// The manifest's hints hold.
  [[nodiscard]] bool is_promising(std::size_t config, std::size_t shape) const;
  /// False if no configuration of the family can run the shape, whatever its parameters.
  [[nodiscard]] bool may_apply(const Family& family, std::size_t shape) const;
  /// Whether a new configuration is legal and promising on a shape.
  [[nodiscard]] bool suits(const Kernel& kernel, std::size_t shape) const;

  /// Like the next, it only ranks; see heuristics/table/standings.hpp.
  [[nodiscard]] std::optional<double> ranked_us(std::size_t config, std::size_t shape) const;
  [[nodiscard]] std::optional<double> best_us(std::size_t shape) const;
  /// Of a configuration that has a time on the shape.
  [[nodiscard]] const Standing& standing(std::size_t config, std::size_t shape) const {
    return rows_[config].entries.at(shape).standing.value();
  }
  /// The successful attempts on a shape, without the baseline's.
  [[nodiscard]] const std::vector<Attempt>& times_on(std::size_t shape) const { return columns_[shape].times; }
  /// How many of them this run has taken alone since the shape's last comparison.
  [[nodiscard]] std::size_t alone_since_comparison(std::size_t shape) const { return columns_[shape].alone; }
  /// The configurations with a time on the shape, fastest first, without the baseline and those ruled or left out.
  [[nodiscard]] std::vector<std::size_t> ranking(std::size_t shape, std::size_t most = SIZE_MAX) const;

 private:
  struct Entry {
    bool is_expected = false;
    std::optional<Standing> standing = {};
  };
  struct Row {
    Expression guard, hint_condition;
    bool is_specialised;
    std::string packing;
    bool is_disqualified = false;
    bool timed_out = false;
    bool has_time = false;
    std::int32_t private_bytes = 0;
    TransposeSet begun = {}, passed = {};    ///< its checks of other problems than those that it was timed on
    std::optional<std::size_t> listed = {};  ///< its place among those that the history is limited to
    std::unordered_map<std::size_t, Entry> entries = {};  ///< by shape

    void note(Status status);
  };
  struct Column {
    std::vector<Attempt> times;
    std::set<std::pair<double, std::size_t>> ranking;  ///< ranked times, with their configurations
    std::size_t alone = 0;
  };

  [[nodiscard]] bool allows(const std::string& packing, std::size_t shape) const;
  /// Returns whether the shape has to be ranked again.
  bool add_attempt(const Attempt& attempt);
  void rank_again(std::size_t shape);

  Timings timings_;
  std::vector<std::pair<std::size_t, std::size_t>> once_unsupported_;
  std::vector<Scope> scopes_;                                   ///< by shape
  std::vector<Row> rows_;                                       ///< by configuration
  std::vector<Column> columns_;                                 ///< by shape
  std::unordered_multimap<std::string, std::size_t> index_of_;  ///< imported families may share a text
  std::function<bool(std::size_t, const Problem&)> exists_;
  std::set<std::size_t> closed_;
  Packings packings_;
  std::set<std::string> packing_families_;  ///< those that have one of them
  std::size_t last_comparison_ = 0;
};

}  // namespace gemmsmith
