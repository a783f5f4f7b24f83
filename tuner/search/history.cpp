#include "tuner/search/history.hpp"

#include <algorithm>

#include "core/variables.hpp"
#include "heuristics/model/dispatch.hpp"
#include "heuristics/model/included.hpp"
#include "kernels/catalog.hpp"
#include "kernels/packing.hpp"

namespace gemmsmith {

TuningHistory::TuningHistory(const Timings& stored, const std::vector<Family>& families, std::vector<Shape> shapes)
    : timings_{stored.device, stored.dtype, {}, std::move(shapes), {}, {}, stored.method},
      columns_(timings_.shapes.size()) {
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
  std::set<std::size_t> unranked;
  for (const Attempt& attempt : stored.attempts) {
    last_comparison_ = std::max(last_comparison_, attempt.comparison);
    const bool hung = attempt.status == Status::timeout && !ever_timed.contains(attempt.config);
    const auto shape = shape_of.find(stored.shapes[attempt.shape].problem);
    if (shape != shape_of.end() && attempt.status == Status::unsupported) {
      once_unsupported_.emplace_back(add(stored.configs[attempt.config]), shape->second);
    } else if (shape != shape_of.end()) {
      Attempt own = attempt;
      own.shape = shape->second;
      own.config = add(stored.configs[attempt.config]);
      if (add_attempt(own)) unranked.insert(own.shape);
    } else if (hung || disqualifies(attempt.status)) {
      rows_[add(stored.configs[attempt.config])].note(attempt.status);
    }
  }
  for (const Config& config : stored.configs) {
    const auto checked = stored.checked.find(config.text);
    if (checked != stored.checked.end() && checked->second.any()) rows_[add(config)].passed = checked->second;
  }
  for (const std::size_t shape : unranked) rank_again(shape);
  for (Column& column : columns_) column.alone = 0;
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

void TuningHistory::keep_to(Packings packings) {
  packings_ = std::move(packings);
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    if (packings_.contains(rows_[index].packing)) packing_families_.insert(config(index).family);
  }
}

bool TuningHistory::allows(const std::string& packing, std::size_t shape) const {
  return packings_.empty() || !problem(shape).rhs_constant || packings_.contains(packing);
}

bool TuningHistory::contains(const std::string& config_text) const { return index_of_.contains(config_text); }

std::size_t TuningHistory::add(const Config& config) {
  for (auto [entry, end] = index_of_.equal_range(config.text); entry != end; ++entry) {
    if (timings_.configs[entry->second].family == config.family) return entry->second;
  }
  const Kernel bound = kernel(config);
  rows_.push_back({bound.guard(), bound.hint_condition(), !bound.compiled_sizes().empty(), packing_of(bound)});
  timings_.configs.push_back(config);
  return index_of_.emplace(config.text, rows_.size() - 1)->second;
}

std::vector<std::size_t> TuningHistory::add_included() {
  std::vector<std::size_t> included;
  const Dispatcher dispatcher(included_model(), timings_.device.name);
  const TunedTree* own = dispatcher.require({.dtype = timings_.dtype}).selector;
  for (const TunedTree& selector : included_model().selectors) {
    const bool is_alike = selector.dtype == timings_.dtype && selector.device.is_cpu() == timings_.device.is_cpu();
    if (is_limited() || !is_alike || (own != nullptr && own != &selector)) continue;
    for (const KernelChoice& choice : selector.tree.choices) {
      // A user's family may have taken the name of a built-in one.
      const auto family = timings_.families.find(choice.config.family);
      if (family == timings_.families.end() || !family->second.has_code_of(Catalog::builtin().at(family->first)) ||
          !family->second.allows(choice.config)) {
        continue;
      }
      const Kernel bound = kernel(choice.config);
      if (!bound.unsupported_reason() && bound.compiled_sizes().empty()) included.push_back(add(choice.config));
    }
  }
  return included;
}

std::vector<std::size_t> TuningHistory::add_starts() {
  std::vector<std::size_t> starts;
  for (const auto& [name, family] : timings_.families) {
    for (const Config& start : starts_for(family, timings_.device, timings_.dtype)) starts.push_back(add(start));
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

bool TuningHistory::is_expected(std::size_t config, std::size_t shape) const {
  const auto entry = rows_[config].entries.find(shape);
  return entry != rows_[config].entries.end() && entry->second.is_expected;
}

void TuningHistory::record(const Attempt& attempt) {
  if (add_attempt(attempt)) rank_again(attempt.shape);
}

/// A new time counts as it was observed until the shape's next comparison.
bool TuningHistory::add_attempt(const Attempt& attempt) {
  timings_.attempts.push_back(attempt);
  Row& row = rows_[attempt.config];
  row.note(attempt.status);
  row.private_bytes = std::max(row.private_bytes, attempt.private_bytes.value_or(0));
  Entry& entry = row.entries[attempt.shape];
  entry.is_expected = false;
  if (attempt.status != Status::ok) return false;
  const bool is_first = !entry.standing;
  if (is_first) entry.standing = {attempt.time_us, attempt.time_us, attempt.time_us};
  if (is_baseline(attempt.config)) return false;
  Column& column = columns_[attempt.shape];
  column.times.push_back(attempt);
  column.alone = attempt.comparison != 0 ? 0 : column.alone + 1;
  if (is_first) column.ranking.emplace(attempt.time_us, attempt.config);
  return !is_first || attempt.comparison != 0;
}

void TuningHistory::rank_again(std::size_t shape) {
  Column& column = columns_[shape];
  column.ranking.clear();
  for (auto& [config, standing] : standings_of(column.times)) {
    column.ranking.emplace(standing.ranked_us, config);
    rows_[config].entries[shape].standing = std::move(standing);
  }
}

bool TuningHistory::is_ruled_out(std::size_t config) const {
  // One that timed out before it ever finished probably hangs, or never stops compiling.
  const Row& row = rows_[config];
  return row.is_disqualified || (row.timed_out && !row.has_time);
}

bool TuningHistory::is_open(std::size_t config, std::size_t shape) const {
  const Row& row = rows_[config];
  return !is_ruled_out(config) && !is_closed(shape) && !row.entries.contains(shape) &&
         (is_baseline(config) || allows(row.packing, shape)) && row.guard.holds(scopes_[shape]) &&
         (!is_limited() || (row.listed && exists_(*row.listed, problem(shape))));
}

bool TuningHistory::is_promising(std::size_t config, std::size_t shape) const {
  return rows_[config].hint_condition.holds(scopes_[shape]);
}

bool TuningHistory::may_apply(const Family& family, std::size_t shape) const {
  if (!packings_.empty() && problem(shape).rhs_constant && !packing_families_.contains(family.name)) return false;
  return !family_unsupported_reason(family, timings_.device, timings_.dtype, scopes_[shape]);
}

bool TuningHistory::suits(const Kernel& kernel, std::size_t shape) const {
  return kernel.hint_condition().holds(scopes_[shape]) && kernel.guard().holds(scopes_[shape]) &&
         (packings_.empty() || allows(packing_of(kernel), shape));
}

std::optional<double> TuningHistory::ranked_us(std::size_t config, std::size_t shape) const {
  const auto entry = rows_[config].entries.find(shape);
  const bool has_standing = entry != rows_[config].entries.end() && entry->second.standing;
  return has_standing ? std::optional(standing(config, shape).ranked_us) : std::nullopt;
}

std::optional<double> TuningHistory::best_us(std::size_t shape) const {
  const std::vector<std::size_t> first = ranking(shape, 1);
  return first.empty() ? std::nullopt : ranked_us(first.front(), shape);
}

std::vector<std::size_t> TuningHistory::ranking(std::size_t shape, std::size_t most) const {
  std::vector<std::size_t> configs;
  const auto& ranked = columns_[shape].ranking;
  for (auto entry = ranked.begin(); entry != ranked.end() && configs.size() < most; ++entry) {
    if (!is_ruled_out(entry->second) && allows(rows_[entry->second].packing, shape)) configs.push_back(entry->second);
  }
  return configs;
}

}  // namespace gemmsmith
