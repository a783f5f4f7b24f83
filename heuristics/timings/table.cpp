#include "heuristics/timings/table.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

/// One success outweighs a timeout or a refused launch on the same shape, which a busy machine can cause.
Cell cell_of(std::span<const Attempt* const> attempts) {
  std::vector<double> times;
  for (const Attempt* attempt : attempts) {
    if (attempt->status == Status::ok) times.push_back(attempt->time_us);
  }
  if (times.empty()) {
    return {.state = Cell::State::failed,
            .is_unsupported = std::ranges::none_of(attempts, is_failure, &Attempt::status)};
  }
  std::ranges::sort(times);
  const std::size_t quarter = times.size() / 4;
  const double spread = std::log(times[times.size() - 1 - quarter] / times[quarter]);
  const double time_us = median(times);
  return {Cell::State::timed, times.size() > 1, false, static_cast<float>(spread), time_us, time_us};
}

auto place_in(auto& cells, std::size_t shape) {
  return std::ranges::lower_bound(cells, shape, {}, &SparseCells::value_type::first);
}

}  // namespace

void TimingTable::Row::note(Status status) {
  has_time = has_time || status == Status::ok;
  has_failed = has_failed || is_failure(status);
  has_timed_out = has_timed_out || status == Status::timeout;
  if (!disqualified_by && disqualifies(status)) disqualified_by = status;
}

Cell& TimingTable::Row::cell_on(std::size_t shape) {
  const auto place = place_in(cells, shape);
  return (place != cells.end() && place->first == shape ? place : cells.insert(place, {shape, {}}))->second;
}

TimingTable::TimingTable(Timings timings) : timings_(std::move(timings)) {
  for (const Shape& shape : std::exchange(timings_.shapes, {})) add_shape(shape);
  for (const Config& config : timings_.configs) {
    config_at_.emplace(config.text, rows_.size());
    rows_.push_back({timings_.is_baseline(rows_.size())});
  }
  index_attempts_from(0);
}

std::size_t TimingTable::add_shape(const Shape& shape) {
  shape_at_.emplace(shape.problem, shape_count());
  timings_.shapes.push_back(shape);
  columns_.emplace_back();
  return shape_count() - 1;
}

std::size_t TimingTable::add_config(const Config& config) {
  for (auto [entry, end] = config_at_.equal_range(config.text); entry != end; ++entry) {
    if (timings_.configs[entry->second].family == config.family) return entry->second;
  }
  timings_.configs.push_back(config);
  rows_.push_back({timings_.is_baseline(rows_.size())});
  return config_at_.emplace(config.text, rows_.size() - 1)->second;
}

void TimingTable::add_attempt(const Attempt& attempt) {
  const bool was_ruled_out = is_ruled_out(attempt.config);
  const bool is_first = cell(attempt.config, attempt.shape).state == Cell::State::unmeasured;
  timings_.attempts.push_back(attempt);
  index_attempt(timings_.attempts.size() - 1);
  is_first&& attempt.comparison == 0 ? add_lone_attempt(attempt) : settle(attempt.shape);
  if (is_ruled_out(attempt.config) != was_ruled_out) settle_shapes_of(attempt.config);
}

void TimingTable::add_attempts(const std::vector<Attempt>& attempts) {
  timings_.attempts.insert(timings_.attempts.end(), attempts.begin(), attempts.end());
  index_attempts_from(timings_.attempts.size() - attempts.size());
}

void TimingTable::add_failure_elsewhere(std::size_t config, Status status) {
  rows_[config].note(status);
  settle_shapes_of(config);
}

void TimingTable::index_attempts_from(std::size_t first) {
  for (std::size_t place = first; place < timings_.attempts.size(); ++place) index_attempt(place);
  for (std::size_t shape = 0; shape < shape_count(); ++shape) settle(shape);
}

void TimingTable::index_attempt(std::size_t place) {
  const Attempt& attempt = timings_.attempts[place];
  Row& row = rows_[attempt.config];
  row.note(attempt.status);
  row.private_bytes = std::max(row.private_bytes, attempt.private_bytes);
  columns_[attempt.shape].attempts.push_back(static_cast<std::uint32_t>(place));
}

/// The first attempt of a cell, if it was timed alone, changes no other cell.
void TimingTable::add_lone_attempt(const Attempt& attempt) {
  Cell& cell = rows_[attempt.config].cell_on(attempt.shape) = cell_of(std::array{&attempt});
  if (!cell.is_timed() || is_ruled_out(attempt.config)) return;
  Column& column = columns_[attempt.shape];
  if (Standings& standings = column.standings; !standings.by_config.empty()) {
    const Standing standing = standings.of_lone(cell.time_us, standings.pace, standings.pace);
    cell.ranked_us = (standings.by_config[attempt.config] = standing).ranked_us;
  }
  const std::pair entry(cell.ranked_us, attempt.config);
  if (is_ranked(attempt.config)) column.ranking.insert(std::ranges::upper_bound(column.ranking, entry), entry);
}

void TimingTable::settle(std::size_t shape) {
  Column& column = columns_[shape];
  std::vector<const Attempt*> attempts;
  for (const std::uint32_t place : column.attempts) attempts.push_back(&timings_.attempts[place]);
  if (std::ranges::any_of(attempts, [](const Attempt* attempt) { return attempt->comparison != 0; })) {
    std::vector<Attempt> trusted;
    for (const Attempt* attempt : attempts) {
      const bool is_trusted = is_baseline(attempt->config) || !is_ruled_out(attempt->config);
      if (attempt->status == Status::ok && is_trusted) trusted.push_back(*attempt);
    }
    column.standings = standings_of(trusted);
  }

  std::ranges::sort(attempts, {}, &Attempt::config);
  column.ranking.clear();
  for (auto first = attempts.begin(); first != attempts.end();) {
    const std::size_t config = (*first)->config;
    const auto end = std::find_if(first, attempts.end(), [&](const Attempt* each) { return each->config != config; });
    Cell& cell = rows_[config].cell_on(shape) = cell_of({std::exchange(first, end), end});
    const auto standing = column.standings.by_config.find(config);
    if (standing != column.standings.by_config.end()) cell.ranked_us = standing->second.ranked_us;
    if (cell.is_timed() && is_ranked(config)) column.ranking.emplace_back(cell.ranked_us, config);
  }
  std::ranges::sort(column.ranking);
}

void TimingTable::settle_shapes_of(std::size_t config) {
  for (const auto& [shape, cell] : rows_[config].cells) {
    if (cell.is_timed()) settle(shape);
  }
}

std::vector<std::size_t> TimingTable::shapes_of(Origin origin) const {
  std::vector<std::size_t> shapes;
  for (std::size_t shape = 0; shape < shape_count(); ++shape) {
    if (this->origin(shape) == origin) shapes.push_back(shape);
  }
  return shapes;
}

std::optional<std::size_t> TimingTable::find_config(const std::string& text) const {
  const auto found = config_at_.find(text);
  return found != config_at_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::size_t> TimingTable::find_shape(const Problem& problem) const {
  const auto found = shape_at_.find(problem);
  return found != shape_at_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<Status> TimingTable::fault_of(std::size_t config) const {
  const Row& row = rows_[config];
  return !row.disqualified_by && row.has_timed_out && !row.has_time ? Status::timeout : row.disqualified_by;
}

Cell TimingTable::cell(std::size_t config, std::size_t shape) const {
  const SparseCells& cells = rows_[config].cells;
  const auto place = place_in(cells, shape);
  return place != cells.end() && place->first == shape ? place->second : Cell();
}

Cell TimingTable::cell(const std::string& config, const Problem& problem) const {
  const std::optional<std::size_t> row = find_config(config);
  const std::optional<std::size_t> shape = find_shape(problem);
  if (row && is_ruled_out(*row)) return {Cell::State::failed};
  return row && shape ? cell(*row, *shape) : Cell();
}

const SparseCells& TimingTable::trusted_cells(std::size_t config) const {
  static const SparseCells none;
  return is_ruled_out(config) && !is_baseline(config) ? none : rows_[config].cells;
}

std::vector<Attempt> TimingTable::times_on(std::size_t shape) const {
  std::vector<Attempt> times;
  for (const std::uint32_t place : columns_[shape].attempts) {
    const Attempt& attempt = timings_.attempts[place];
    if (attempt.status == Status::ok && is_ranked(attempt.config)) times.push_back(attempt);
  }
  return times;
}

Standing TimingTable::standing(std::size_t config, std::size_t shape) const {
  const std::map<std::size_t, Standing>& standings = columns_[shape].standings.by_config;
  if (!standings.empty()) return standings.at(config);
  const double time_us = cell(config, shape).time_us;
  return {time_us, time_us, time_us};
}

}  // namespace gemmsmith
