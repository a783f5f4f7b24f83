#include "heuristics/table/cells.hpp"

#include <algorithm>
#include <cmath>

#include "heuristics/table/standings.hpp"
#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

using Attempts = std::vector<const Attempt*>;

Cell timed_cell(std::vector<double> times) {
  std::ranges::sort(times);
  const std::size_t quarter = times.size() / 4;
  const double spread = std::log(times[times.size() - 1 - quarter] / times[quarter]);
  const double time_us = median(times);
  return {Cell::State::timed, times.size() > 1, false, static_cast<float>(spread), time_us, time_us};
}

/// One success outweighs a timeout or a refused launch on the same shape, which a busy machine can cause.
SparseCells cells_of(Attempts attempts) {
  std::sort(attempts.begin(), attempts.end(), [](const Attempt* x, const Attempt* y) { return x->shape < y->shape; });
  SparseCells cells;
  for (auto attempt = attempts.begin(); attempt != attempts.end();) {
    const std::size_t shape = (*attempt)->shape;
    std::vector<double> times;
    bool has_failed = false;
    for (; attempt != attempts.end() && (*attempt)->shape == shape; ++attempt) {
      if ((*attempt)->status == Status::ok) times.push_back((*attempt)->time_us);
      has_failed = has_failed || is_failure((*attempt)->status);
    }
    cells.emplace_back(
        shape, times.empty() ? Cell{.state = Cell::State::failed, .is_unsupported = !has_failed} : timed_cell(times));
  }
  return cells;
}

/// Only the shapes that had a comparison can rank otherwise than by their times.
void rank_cells(const Timings& timings, std::vector<SparseCells>& cells) {
  std::map<std::size_t, std::vector<Attempt>> by_shape;
  for (const Attempt& attempt : timings.attempts) {
    if (attempt.comparison != 0) by_shape.try_emplace(attempt.shape);
  }
  for (const Attempt& attempt : timings.attempts) {
    const bool counts = attempt.status == Status::ok && !cells[attempt.config].empty();
    if (counts && by_shape.contains(attempt.shape)) by_shape.at(attempt.shape).push_back(attempt);
  }
  for (const auto& [shape, attempts] : by_shape) {
    for (const auto& [config, standing] : standings_of(attempts)) {
      std::ranges::lower_bound(cells[config], shape, {}, &SparseCells::value_type::first)->second.ranked_us =
          standing.ranked_us;
    }
  }
}

}  // namespace

std::vector<SparseCells> trusted_cells(const Timings& timings) {
  std::vector<Attempts> by_config(timings.configs.size());
  for (const Attempt& attempt : timings.attempts) by_config[attempt.config].push_back(&attempt);
  std::vector<SparseCells> cells(by_config.size());
  for (std::size_t config = 0; config < cells.size(); ++config) {
    const bool is_trusted = std::ranges::none_of(by_config[config], disqualifies, &Attempt::status);
    if (is_trusted || timings.is_baseline(config)) cells[config] = cells_of(by_config[config]);
  }
  rank_cells(timings, cells);
  return cells;
}

CellIndex::CellIndex(const Timings& timings) : cells_(trusted_cells(timings)) {
  for (const Shape& shape : timings.shapes) shapes_.emplace(shape.problem, shapes_.size());
  for (std::size_t i = 0; i < timings.configs.size(); ++i) configs_.emplace(timings.configs[i].text, i);
  for (const Attempt& attempt : timings.attempts) {
    if (disqualifies(attempt.status)) faults_.emplace(timings.configs[attempt.config].text, attempt.status);
  }
}

Cell CellIndex::at(const std::string& config, const Problem& problem) const {
  if (fault_of(config)) return {Cell::State::failed};
  if (!has(config) || !shapes_.contains(problem)) return {};
  return at(configs_.at(config), shapes_.at(problem));
}

Cell CellIndex::at(std::size_t config, std::size_t shape) const {
  const SparseCells& cells = cells_[config];
  const auto cell = std::ranges::lower_bound(cells, shape, {}, &SparseCells::value_type::first);
  return cell != cells.end() && cell->first == shape ? cell->second : Cell();
}

std::optional<Status> CellIndex::fault_of(const std::string& config) const {
  const auto fault = faults_.find(config);
  return fault != faults_.end() ? std::optional(fault->second) : std::nullopt;
}

}  // namespace gemmsmith
