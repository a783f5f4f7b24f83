#include "heuristics/table/cells.hpp"

#include <algorithm>
#include <cmath>

#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

using Attempts = std::vector<const Attempt*>;

Cell timed_cell(std::vector<double> times) {
  std::ranges::sort(times);
  const std::size_t quarter = times.size() / 4;
  const double spread = std::log(times[times.size() - 1 - quarter] / times[quarter]);
  return {Cell::State::timed, times.size() > 1, static_cast<float>(spread), median(std::move(times))};
}

/// One success outweighs a timeout or a refused launch on the same shape, which a busy machine can cause.
SparseCells cells_of(Attempts attempts) {
  std::sort(attempts.begin(), attempts.end(), [](const Attempt* x, const Attempt* y) { return x->shape < y->shape; });
  SparseCells cells;
  for (auto attempt = attempts.begin(); attempt != attempts.end();) {
    const std::size_t shape = (*attempt)->shape;
    std::vector<double> times;
    for (; attempt != attempts.end() && (*attempt)->shape == shape; ++attempt) {
      if ((*attempt)->status == Status::ok) times.push_back((*attempt)->time_us);
    }
    cells.emplace_back(shape, times.empty() ? Cell{Cell::State::failed} : timed_cell(times));
  }
  return cells;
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
  const SparseCells& cells = cells_[configs_.at(config)];
  const std::size_t shape = shapes_.at(problem);
  const auto cell = std::ranges::lower_bound(cells, shape, {}, &SparseCells::value_type::first);
  return cell != cells.end() && cell->first == shape ? cell->second : Cell();
}

std::optional<Status> CellIndex::fault_of(const std::string& config) const {
  const auto fault = faults_.find(config);
  return fault != faults_.end() ? std::optional(fault->second) : std::nullopt;
}

}  // namespace gemmsmith
