#include "tuner/search/state.hpp"

#include <algorithm>

#include "core/variables.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "heuristics/selector/included.hpp"
#include "kernels/catalog.hpp"
#include "kernels/packing.hpp"

namespace gemmsmith {

namespace {

/// The device, type and method of `stored`, with today's families.
Timings without_times(const Timings& stored, const std::vector<Family>& families) {
  Timings timings{.device = stored.device, .dtype = stored.dtype, .method = stored.method};
  for (const Family& family : families) timings.families.emplace(family.name, family);
  return timings;
}

}  // namespace

SearchState::SearchState(const Timings& stored, const std::vector<Family>& families, const std::vector<Shape>& workload,
                         const std::vector<Shape>& added)
    : TimingTable(without_times(stored, families)) {
  for (Shape shape : workload) {
    shape.count = std::max<std::int64_t>(shape.count, 1);  // the user asked for it, whether or not it is called
    add(shape);
  }
  for (const Shape& shape : added) add(shape);
  take_over(stored);
}

std::size_t SearchState::add(const Shape& shape) {
  shapes_.push_back({problem_scope(shape.problem)});
  return add_shape(shape);
}

void SearchState::take_over(const Timings& stored) {
  const TimingTable before(stored);
  std::vector<Attempt> attempts;
  for (Attempt attempt : stored.attempts) {
    last_comparison_ = std::max(last_comparison_, attempt.comparison);
    const std::optional<std::size_t> shape = find_shape(before.problem(attempt.shape));
    if (!shape) continue;
    attempt.shape = *shape;
    attempt.config = add(before.config(attempt.config));
    if (attempt.status == Status::unsupported) {
      once_unsupported_.emplace_back(attempt.config, attempt.shape);
    } else {
      attempts.push_back(attempt);
      configs_[attempt.config].is_expected[attempt.shape] = false;
    }
  }
  add_attempts(attempts);
  for (std::size_t index = 0; index < before.config_count(); ++index) {
    const Config& config = before.config(index);
    if (const auto fault = before.fault_of(index)) add_failure_elsewhere(add(config), *fault);
    const auto checked = stored.checked.find(config.text);
    if (checked != stored.checked.end() && checked->second.any()) configs_[add(config)].passed = checked->second;
  }
}

void SearchState::limit_to(const Listing& listing) {
  listing_has_ = listing.has;
  for (std::size_t i = 0; i < listing.configs.size(); ++i) {
    if (!timings().families.contains(listing.configs[i].family)) continue;
    const std::size_t index = add(listing.configs[i]);
    configs_[index].listed = i;
  }
}

void SearchState::keep_to(Packings packings) {
  packings_ = std::move(packings);
  for (std::size_t index = 0; index < configs_.size(); ++index) {
    if (packings_.contains(configs_[index].packing)) packing_families_.insert(config(index).family);
  }
}

bool SearchState::allows(const std::string& packing, std::size_t shape) const {
  return packings_.empty() || !problem(shape).rhs_constant || packings_.contains(packing);
}

std::size_t SearchState::add(const Config& config) {
  const std::size_t index = add_config(config);
  if (index < configs_.size()) return index;
  const Kernel bound = kernel(config);
  configs_.push_back({bound.guard(), bound.hint_condition(), !bound.compiled_sizes().empty(), packing_of(bound)});
  return index;
}

std::vector<std::size_t> SearchState::add_included() {
  std::vector<std::size_t> included;
  const Dispatcher dispatcher(included_model(), timings().device.name);
  const TunedTree* own = dispatcher.require({.dtype = timings().dtype}).selector;
  for (const TunedTree& selector : included_model().selectors) {
    const bool is_alike = selector.dtype == timings().dtype && selector.device.is_cpu() == timings().device.is_cpu();
    if (!is_alike || (own != nullptr && own != &selector)) continue;
    for (const KernelChoice& choice : selector.tree.choices) {
      // A user's family may have taken the name of a built-in one.
      const auto family = timings().families.find(choice.config.family);
      if (family == timings().families.end() || !family->second.has_code_of(Catalog::builtin().at(family->first)) ||
          !family->second.allows(choice.config)) {
        continue;
      }
      const Kernel bound = kernel(choice.config);
      if (!bound.unsupported_reason() && bound.compiled_sizes().empty()) included.push_back(add(choice.config));
    }
  }
  return included;
}

std::vector<std::size_t> SearchState::add_starts() {
  std::vector<std::size_t> starts;
  for (const auto& [name, family] : timings().families) {
    for (const Config& start : starts_for(family, timings().device, timings().dtype)) starts.push_back(add(start));
  }
  return starts;
}

std::optional<std::size_t> SearchState::add_baseline() {
  const Family* baseline = timings().baseline();
  return baseline != nullptr ? std::optional(add(baseline->configure({}))) : std::nullopt;
}

bool SearchState::is_expected(std::size_t config, std::size_t shape) const {
  const auto entry = configs_[config].is_expected.find(shape);
  return entry != configs_[config].is_expected.end() && entry->second;
}

void SearchState::record(const Attempt& attempt) {
  add_attempt(attempt);
  configs_[attempt.config].is_expected[attempt.shape] = false;
  if (attempt.status != Status::ok || is_baseline(attempt.config)) return;
  std::size_t& alone = shapes_[attempt.shape].alone;
  alone = attempt.comparison != 0 ? 0 : alone + 1;
}

bool SearchState::is_open(std::size_t config, std::size_t shape) const {
  const ConfigState& state = configs_[config];
  if (state.is_specialised && origin(shape) == Origin::domain) return false;  // no application asks for that very size
  return !is_ruled_out(config) && !is_closed(shape) && !state.is_expected.contains(shape) &&
         (is_baseline(config) || allows(state.packing, shape)) && state.guard.holds(scope(shape)) &&
         (!is_listed() || (state.listed && listing_has_(*state.listed, problem(shape))));
}

bool SearchState::may_apply(const Family& family, std::size_t shape) const {
  if (!packings_.empty() && problem(shape).rhs_constant && !packing_families_.contains(family.name)) return false;
  return !family_unsupported_reason(family, timings().device, timings().dtype, scope(shape));
}

bool SearchState::suits(const Kernel& kernel, std::size_t shape) const {
  return kernel.hint_condition().holds(scope(shape)) && kernel.guard().holds(scope(shape)) &&
         (packings_.empty() || allows(packing_of(kernel), shape));
}

std::optional<double> SearchState::ranked_us(std::size_t config, std::size_t shape) const {
  const Cell found = cell(config, shape);
  return found.is_timed() ? std::optional(found.ranked_us) : std::nullopt;
}

std::optional<double> SearchState::best_us(std::size_t shape) const {
  const std::vector<std::size_t> first = ranking(shape, 1);
  return first.empty() ? std::nullopt : ranked_us(first.front(), shape);
}

std::optional<std::size_t> SearchState::leader(std::size_t shape) const {
  for (const auto& [time_us, config] : table().ranking(shape)) {
    if (!is_specialised(config) && allows(configs_[config].packing, shape)) return config;
  }
  return std::nullopt;
}

std::vector<std::size_t> SearchState::ranking(std::size_t shape, std::size_t most) const {
  std::vector<std::size_t> configs;
  const Ranking& ranked = table().ranking(shape);
  for (auto entry = ranked.begin(); entry != ranked.end() && configs.size() < most; ++entry) {
    if (allows(configs_[entry->second].packing, shape)) configs.push_back(entry->second);
  }
  return configs;
}

}  // namespace gemmsmith
