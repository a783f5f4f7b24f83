// What the attempts of one configuration on one shape come to.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/timings.hpp"

namespace gemmsmith {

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

/// By configuration; none for one that was ever wrong, crashed or failed to build, unless it is the baseline.
std::vector<SparseCells> trusted_cells(const Timings& timings);

/// Finds cells by name, for those who hold configurations and problems from elsewhere.
class CellIndex {
 public:
  explicit CellIndex(const Timings& timings);

  [[nodiscard]] bool has(const std::string& config) const { return configs_.contains(config); }
  /// A configuration with a fault has failed everywhere.
  [[nodiscard]] Cell at(const std::string& config, const Problem& problem) const;
  /// By their places in the timings.
  [[nodiscard]] Cell at(std::size_t config, std::size_t shape) const;
  /// What rules the configuration out, if anything does.
  [[nodiscard]] std::optional<Status> fault_of(const std::string& config) const;
  [[nodiscard]] const std::vector<SparseCells>& all() const { return cells_; }
  [[nodiscard]] const SparseCells& cells_of(std::size_t config) const { return cells_[config]; }

 private:
  std::vector<SparseCells> cells_;
  std::map<Problem, std::size_t> shapes_;
  std::map<std::string, std::size_t> configs_;
  std::map<std::string, Status> faults_;
};

}  // namespace gemmsmith
