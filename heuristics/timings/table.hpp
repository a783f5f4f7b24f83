// What the measurements come to, for each configuration on each shape. The search adds to such a table as it goes, and
// the fit and the reports read one, so all agree on what failed, what is ruled out and what is fastest.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "heuristics/timings/origin.hpp"
#include "heuristics/timings/standings.hpp"
#include "kernels/kernel.hpp"

namespace gemmsmith {

/// All attempts of one configuration on one shape.
struct Cell {
  enum class State : std::uint8_t { unmeasured, timed, failed, illegal };
  State state = State::unmeasured;
  bool is_confirmed = false;    ///< it was timed more than once
  bool is_unsupported = false;  ///< it failed in that way alone, which says nothing of other shapes
  float spread = 0;             ///< how far its times lie apart, as a logarithm
  double time_us = 0;           ///< the median of its measurements
  double ranked_us = 0;         ///< for holding it against the others on its shape; see standings.hpp

  [[nodiscard]] bool is_timed() const { return state == State::timed; }
};

/// A configuration's cells, sorted by their shapes.
using SparseCells = std::vector<std::pair<std::size_t, Cell>>;
/// A shape's ranked times with their configurations, fastest first.
using Ranking = std::vector<std::pair<double, std::size_t>>;

/// Shapes and configurations have the numbers that they have in its timings.
class TimingTable {
 public:
  explicit TimingTable(Timings timings);

  std::size_t add_shape(const Shape& shape);
  /// Returns its number, also if it was there already.
  std::size_t add_config(const Config& config);
  void add_attempt(const Attempt& attempt);
  /// Faster than one at a time, for as many as the table has or more.
  void add_attempts(const std::vector<Attempt>& attempts);
  /// Takes note of a failure on a shape that is not in the table, which may rule the configuration out.
  void add_failure_elsewhere(std::size_t config, Status status);

  [[nodiscard]] const Timings& timings() const { return timings_; }
  [[nodiscard]] std::size_t config_count() const { return rows_.size(); }
  [[nodiscard]] std::size_t shape_count() const { return columns_.size(); }
  [[nodiscard]] const Config& config(std::size_t index) const { return timings_.configs[index]; }
  [[nodiscard]] const Problem& problem(std::size_t shape) const { return timings_.shapes[shape].problem; }
  /// Any configuration of one of its families, on its device and in its data type.
  [[nodiscard]] Kernel kernel(const Config& config) const {
    return {timings_.families.at(config.family), config, timings_.device, timings_.dtype};
  }
  [[nodiscard]] Origin origin(std::size_t shape) const { return origin_of(timings_.shapes[shape]); }
  [[nodiscard]] std::vector<std::size_t> shapes_of(Origin origin) const;
  [[nodiscard]] std::optional<std::size_t> find_config(const std::string& text) const;
  [[nodiscard]] std::optional<std::size_t> find_shape(const Problem& problem) const;

  [[nodiscard]] bool is_baseline(std::size_t config) const { return rows_[config].is_baseline; }
  [[nodiscard]] bool has_time(std::size_t config) const { return rows_[config].has_time; }
  /// On some shape. To be `unsupported` there is no failure.
  [[nodiscard]] bool has_failed(std::size_t config) const { return rows_[config].has_failed; }
  /// The failure that rules it out on every shape: it was wrong, crashed or did not build, or it timed out and never
  /// finished on any shape, and so probably hangs.
  [[nodiscard]] std::optional<Status> fault_of(std::size_t config) const;
  [[nodiscard]] bool is_ruled_out(std::size_t config) const { return fault_of(config).has_value(); }
  /// The most that any of its builds took, if the driver told.
  [[nodiscard]] std::optional<std::int32_t> private_bytes(std::size_t config) const {
    return rows_[config].private_bytes;
  }

  /// As it was measured, even if the configuration has been ruled out since.
  [[nodiscard]] Cell cell(std::size_t config, std::size_t shape) const;
  /// For a configuration and a problem from elsewhere. One that is ruled out has failed everywhere.
  [[nodiscard]] Cell cell(const std::string& config, const Problem& problem) const;
  /// None if it is ruled out, unless it is the baseline.
  [[nodiscard]] const SparseCells& trusted_cells(std::size_t config) const;

  /// Without the baseline, and without those that are ruled out.
  [[nodiscard]] const Ranking& ranking(std::size_t shape) const { return columns_[shape].ranking; }
  /// The successful attempts of the configurations in the ranking, in the order that they were made.
  [[nodiscard]] std::vector<Attempt> times_on(std::size_t shape) const;
  /// Of a configuration in the ranking.
  [[nodiscard]] Standing standing(std::size_t config, std::size_t shape) const;

 private:
  struct Row {
    bool is_baseline;
    bool has_time = false, has_failed = false, has_timed_out = false;
    std::optional<Status> disqualified_by = {};
    std::optional<std::int32_t> private_bytes = {};
    SparseCells cells = {};

    void note(Status status);
    Cell& cell_on(std::size_t shape);
  };
  struct Column {
    std::vector<std::uint32_t> attempts = {};  ///< places in the timings
    Ranking ranking = {};
    Standings standings = {};  ///< empty until the shape has a comparison, since each then ranks by its time
  };

  void index_attempts_from(std::size_t first);
  void index_attempt(std::size_t place);
  void add_lone_attempt(const Attempt& attempt);
  /// Works out the shape's cells and ranking anew.
  void settle(std::size_t shape);
  void settle_shapes_of(std::size_t config);
  [[nodiscard]] bool is_ranked(std::size_t config) const { return !is_baseline(config) && !is_ruled_out(config); }

  Timings timings_;
  std::vector<Row> rows_;                                        ///< by configuration
  std::vector<Column> columns_;                                  ///< by shape
  std::unordered_multimap<std::string, std::size_t> config_at_;  ///< by text, which imported families may share
  std::map<Problem, std::size_t> shape_at_;
};

}  // namespace gemmsmith
