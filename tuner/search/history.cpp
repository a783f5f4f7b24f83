#include "tuner/search/history.hpp"

#include <algorithm>

#include "core/variables.hpp"
#include "support/statistics.hpp"

namespace gemmsmith {

TuningHistory::TuningHistory(const Timings& stored, const std::vector<Family>& families, std::vector<Shape> shapes)
    : timings_{stored.device, stored.dtype, {}, std::move(shapes)}, rankings_(timings_.shapes.size()) {
  for (const Family& family : families) timings_.families.emplace(family.name, family);
  std::map<Problem, std::size_t> shape_of;
  for (const Shape& shape : timings_.shapes) {
    shape_of.emplace(shape.problem, scopes_.size());
    scopes_.push_back(problem_scope(shape.problem));
  }
  std::set<std::size_t> ever_timed;
  for (const Attempt& attempt : stored.attempts) {
    if (attempt.status == Status::ok) ever_timed.insert(attempt.config);
  }
  for (const Attempt& attempt : stored.attempts) {
    const bool hung = attempt.status == Status::timeout && !ever_timed.contains(attempt.config);
    const auto shape = shape_of.find(stored.shapes[attempt.shape].problem);
    if (shape != shape_of.end()) {
      record({shape->second, add(stored.configs[attempt.config]), attempt.status, attempt.time_us});
    } else if (hung || disqualifies(attempt.status)) {
      rows_[add(stored.configs[attempt.config])].note(attempt.status);
    }
  }
}

Kernel TuningHistory::kernel(const Config& config) const {
  return {timings_.families.at(config.family), config, timings_.device, timings_.dtype};
}

void TuningHistory::limit_to(const std::vector<Config>& configs,
                             std::function<bool(std::size_t, const Problem&)> exists) {
  exists_ = std::move(exists);
  for (std::size_t i = 0; i < configs.size(); ++i) {
    if (!timings_.families.contains(configs[i].family)) continue;
    const std::size_t index = add(configs[i]);
    rows_[index].listed = i;
  }
}

bool TuningHistory::contains(const std::string& config_text) const { return index_of_.contains(config_text); }

std::size_t TuningHistory::add(const Config& config) {
  for (auto [entry, end] = index_of_.equal_range(config.text); entry != end; ++entry) {
    if (timings_.configs[entry->second].family == config.family) return entry->second;
  }
  const Kernel bound = kernel(config);
  rows_.push_back({bound.guard(), bound.hint_condition(), !bound.compiled_sizes().empty()});
  timings_.configs.push_back(config);
  return index_of_.emplace(config.text, rows_.size() - 1)->second;
}

std::vector<std::size_t> TuningHistory::add_starts() {
  std::vector<std::size_t> starts;
  for (const auto& [name, family] : timings_.families) {
    for (const Start& start : family.starts) {
      if (start.when.holds(kernel(start.config).scope())) starts.push_back(add(start.config));
    }
  }
  return starts;
}

std::optional<std::size_t> TuningHistory::add_baseline() {
  const Family* baseline = timings_.baseline();
  return baseline != nullptr ? std::optional(add(baseline->configure({}))) : std::nullopt;
}

void TuningHistory::Row::note(Status status) {
  is_disqualified = is_disqualified || disqualifies(status);
  timed_out = timed_out || status == Status::timeout;
  has_time = has_time || status == Status::ok;
}

void TuningHistory::record(const Attempt& attempt) {
  timings_.attempts.push_back(attempt);
  Row& row = rows_[attempt.config];
  row.note(attempt.status);
  Entry& entry = row.entries[attempt.shape];
  ++entry.attempts;
  entry.is_expected = false;
  if (attempt.status != Status::ok) return;
  rankings_[attempt.shape].erase({entry.median_us, attempt.config});
  entry.times_us.push_back(attempt.time_us);
  entry.median_us = median(entry.times_us);
  if (!is_baseline(attempt.config)) rankings_[attempt.shape].emplace(entry.median_us, attempt.config);
}

bool TuningHistory::is_ruled_out(std::size_t config) const {
  // One that timed out before it ever finished probably hangs, or never stops compiling.
  const Row& row = rows_[config];
  return row.is_disqualified || (row.timed_out && !row.has_time);
}

bool TuningHistory::is_open(std::size_t config, std::size_t shape) const {
  const Row& row = rows_[config];
  return !is_ruled_out(config) && !is_closed(shape) && !row.entries.contains(shape) &&
         row.guard.holds(scopes_[shape]) && (!is_limited() || (row.listed && exists_(*row.listed, problem(shape))));
}

bool TuningHistory::is_promising(std::size_t config, std::size_t shape) const {
  return rows_[config].hint_condition.holds(scopes_[shape]);
}

bool TuningHistory::may_apply(const Family& family, std::size_t shape) const {
  return !family_unsupported_reason(family, timings_.device, timings_.dtype, scopes_[shape]);
}

bool TuningHistory::suits(const Kernel& kernel, std::size_t shape) const {
  return kernel.hint_condition().holds(scopes_[shape]) && kernel.guard().holds(scopes_[shape]);
}

std::optional<double> TuningHistory::time_us(std::size_t config, std::size_t shape) const {
  const auto entry = rows_[config].entries.find(shape);
  if (entry == rows_[config].entries.end() || entry->second.times_us.empty()) return std::nullopt;
  return entry->second.median_us;
}

std::size_t TuningHistory::times_measured(std::size_t config, std::size_t shape) const {
  const auto entry = rows_[config].entries.find(shape);
  return entry == rows_[config].entries.end() ? 0 : entry->second.attempts + (entry->second.is_expected ? 1 : 0);
}

std::optional<double> TuningHistory::best_us(std::size_t shape) const {
  const std::vector<std::size_t> first = ranking(shape, 1);
  return first.empty() ? std::nullopt : time_us(first.front(), shape);
}

std::vector<std::size_t> TuningHistory::ranking(std::size_t shape, std::size_t most) const {
  std::vector<std::size_t> configs;
  for (auto entry = rankings_[shape].begin(); entry != rankings_[shape].end() && configs.size() < most; ++entry) {
    if (!is_ruled_out(entry->second)) configs.push_back(entry->second);
  }
  return configs;
}

}  // namespace gemmsmith
