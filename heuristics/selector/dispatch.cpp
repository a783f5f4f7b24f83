#include "heuristics/selector/dispatch.hpp"

#include <algorithm>
#include <optional>

#include "core/variables.hpp"
#include "kernels/catalog.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

/// The tuned devices that report this name, and are known by a longer one.
std::set<std::string_view> devices_reporting(const Model& model, std::string_view name) {
  std::set<std::string_view> devices;
  for (const TunedTree& selector : model.selectors) {
    if (!name.empty() && selector.device.reported_name == name) devices.insert(selector.device.name);
  }
  return devices;
}

/// Whether one of its choices needs something that `chip` lacks, and that the tuned chip has.
bool needs_more_than(const Chip& chip, const TunedTree& selector, const Chip& tuned) {
  const auto is_missing = [&](const std::string& need) {
    return chip.lacks.contains(need) && !tuned.lacks.contains(need);
  };
  return std::ranges::any_of(selector.tree.choices, [&](const KernelChoice& choice) {
    const Family* family = choice.builtin_family();
    return family != nullptr && std::ranges::any_of(family->needs, is_missing);
  });
}

/// 0 for the device itself, 1 for what may be its chip, more for other chips of its architecture, and nothing for the
/// rest.
std::optional<std::ptrdiff_t> remoteness(const TunedTree& selector, std::string_view device_name, const Chip* chip) {
  if (selector.device.name == device_name) return 0;
  if (!device_name.empty() && selector.device.reported_name == device_name) return 1;
  const Chip* tuned = chip_of(selector.device.name);
  if (chip == nullptr || tuned == nullptr || tuned->architecture != chip->architecture) return std::nullopt;
  if (needs_more_than(*chip, selector, *tuned)) return std::nullopt;
  return 1 + std::abs(tuned - chip);
}

bool is_our_kernel(const KernelChoice& choice) {
  return choice.builtin_family() != nullptr && choice.builtin_family()->library.empty();
}

std::string list_of_trees(const Model& model) {
  std::string list;
  for (const TunedTree& selector : model.selectors) {
    list += fmt::format("\n  {} on {}", name_of(selector.dtype), selector.device.name);
  }
  return list;
}

}  // namespace

std::vector<const Chip*> related_chips(const Model& model) {
  std::set<std::string_view> architectures;
  for (const TunedTree& selector : model.selectors) {
    const Chip* tuned = chip_of(selector.device.name);
    // Arm's library gives no GPU the trees of a relative.
    if (tuned != nullptr && !model.is_of_library()) architectures.insert(tuned->architecture);
  }
  std::vector<const Chip*> related;
  for (const Chip& chip : chips()) {
    if (architectures.contains(chip.architecture)) related.push_back(&chip);
  }
  return related;
}

Route route_for(const Model& model, std::string_view device_name, const Chip* chip) {
  Route route{model.generic.is_none() ? Match::none : Match::generic};
  std::map<DataType, std::ptrdiff_t> nearest;
  for (const TunedTree& selector : model.selectors) {
    const auto distance = remoteness(selector, device_name, chip);
    if (!distance || (nearest.contains(selector.dtype) && nearest[selector.dtype] <= *distance)) continue;
    nearest[selector.dtype] = *distance;
    // A Mali's name adds only its revision and cores to the chip, while an "H100" may be one of several cards.
    const bool tells_device = chip != nullptr ? chip->is_mali() : devices_reporting(model, device_name).size() == 1;
    const bool is_same = *distance == 0 || (*distance == 1 && tells_device);
    const Match match = is_same ? Match::device : Match::architecture;
    route.destinations[selector.dtype] = {&selector, match};
    route.match = std::min(route.match, match);
  }
  if (model.serves_every_type) {
    for (const DataTypeInfo& each : kDataTypes) route.destinations.insert({each.type, {nullptr, Match::generic}});
  }
  // On a tuned device, a missing data type is an oversight that the user should hear of.
  if (route.match == Match::device) return route;
  for (const TunedTree& selector : model.selectors) {
    if (last_resort(model, selector.dtype) != nullptr) {
      route.destinations.insert({selector.dtype, {nullptr, Match::generic}});
    }
  }
  return route;
}

Dispatcher::Dispatcher(const Model& model, std::string_view device_name, std::optional<Device> device)
    : model_(model), device_name_(without_versions(device_name)), device_(std::move(device)) {
  if (device_) device_->half_arithmetic = true;  // only a build can tell, and no other choice would help
  const std::vector<const Chip*> related = related_chips(model);
  const auto chip = std::ranges::find_if(related, [&](const Chip* each) { return is_chip(device_name_, *each); });
  route_ = route_for(model, device_name_, chip != related.end() ? *chip : nullptr);
  for (const auto& [dtype, destination] : route_.destinations) {
    if (destination.selector == nullptr) generic_rules_[dtype] = generic_rules(model, kind_of(device_name_), dtype);
  }
}

Answer Dispatcher::select_generic(const Problem& problem) const {
  Answer answer{Match::generic, last_resort(model_, problem.dtype)};
  const Scope scope = problem_scope(problem);
  for (const GenericRule* rule : generic_rules_.at(problem.dtype)) {
    const bool holds = rule->when.holds(scope);
    if (!rule->when.constant()) answer.path.push_back({rule->when, holds, false});
    if (!holds) continue;
    answer.choice = &rule->choice;
    return answer;
  }
  return answer.choice->is_none() || !answer.choice->guard.holds(scope) ? Answer() : answer;
}

Answer Dispatcher::select_by_name(const Problem& problem) const {
  const auto destination = route_.destinations.find(problem.dtype);
  if (destination == route_.destinations.end()) return {};
  const auto [selector, match] = destination->second;
  if (selector == nullptr) return select_generic(problem);
  Answer answer{match, nullptr, selector};
  answer.choice = &selector->tree.choices[selector->tree.select(problem, &answer.path, match == Match::device)];
  if (answer.choice->is_none()) std::tie(answer.match, answer.choice) = std::pair(Match::none, nullptr);
  return answer;
}

/// Nothing is asked of a user's family or an imported one, whose rules only its plan can know.
const Dispatcher::Demands& Dispatcher::demands_of(const Answer& answer, DataType dtype) const {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = demands_.try_emplace({answer.choice, dtype});
  const Config& config = answer.choice->config;
  if (!is_new || !device_ || !is_our_kernel(*answer.choice)) return entry->second;
  if (answer.selector != nullptr && answer.selector->verified.is_users(config.family)) return entry->second;
  try {
    const Kernel kernel(Catalog::builtin().at(config.family), config, *device_, dtype);
    entry->second = {kernel.guard(), kernel.hint_condition(),
                     kernel.unsupported_reason().value_or("a rule excludes the problem")};
  } catch (const InputError&) {
    // The family has only the name of ours.
  }
  return entry->second;
}

Answer Dispatcher::select(const Problem& problem) const {
  Answer answer = select_by_name(problem);
  if (!device_ || answer.choice == nullptr) return answer;
  const Expression& rules = demands_of(answer, problem.dtype).rules;
  if (rules.constant() == 1 || rules.holds(problem_scope(problem))) return answer;
  const std::vector<Answer> others = alternatives(problem);
  return others.empty() ? answer : others.front();
}

std::vector<Answer> Dispatcher::alternatives(const Problem& problem) const {
  const Scope scope = problem_scope(problem);
  std::vector<Answer> answers;
  const auto add = [&](const Answer& answer, bool needs_hints) {
    const Demands& demands = demands_of(answer, problem.dtype);
    if (!answer.choice->is_none() && answer.choice->guard.holds(scope) && demands.rules.holds(scope) &&
        (!needs_hints || demands.hints.holds(scope))) {
      answers.push_back(answer);
    }
  };
  const auto add_generic = [&](const KernelChoice& choice, bool needs_hints) {
    if (Catalog::builtin().at(choice.config.family).dtypes.contains(problem.dtype)) {
      add({Match::generic, &choice}, needs_hints);
    }
  };
  if (const TunedTree* selector = tree_for(problem.dtype)) {
    for (const std::size_t choice : selector->tree.choices_near(problem)) {
      add({route_.destinations.at(problem.dtype).match, &selector->tree.choices[choice], selector}, true);
    }
  }
  for (const GenericRule& rule : kind_of(device_name_).rules) {
    if (rule.when.holds(scope)) add_generic(rule.choice, false);
  }
  for (const DeviceKind& kind : device_kinds()) {
    for (const GenericRule& rule : kind.rules) add_generic(rule.choice, true);
  }
  add_generic(generic_choice(problem.dtype), false);
  add_generic(scalar_choice(), false);
  return answers;
}

const TunedTree* Dispatcher::tree_for(DataType dtype) const {
  const auto destination = route_.destinations.find(dtype);
  return destination != route_.destinations.end() ? destination->second.selector : nullptr;
}

void Dispatcher::require_type(DataType dtype) const {
  if (has_type(dtype)) return;
  throw InputError("the model has no {} for {}; give --dtype or --device for one of:{}", name_of(dtype), device_name_,
                   list_of_trees(model_));
}

Answer Dispatcher::require(const Problem& problem) const {
  Answer answer = select(problem);
  if (answer.match != Match::none) return answer;
  throw InputError("{}: {}", problem.text(), caveats(problem).front());
}

std::vector<std::string> Dispatcher::caveats(const Problem& problem) const {
  require_type(problem.dtype);
  const Answer answer = select(problem);
  const std::string_view type = name_of(problem.dtype);
  if (answer.match == Match::none && answer.selector != nullptr) {
    return {fmt::format("the tree for {} has no legal choice for some problems; `fit --fallback` can name one", type)};
  }
  if (answer.match == Match::none) {
    return {fmt::format("'{}' was not tuned in {}, and the model has no fallback for it. There are trees for:{}",
                        device_name_, type, list_of_trees(model_))};
  }
  if (const Answer named = select_by_name(problem); named.choice != answer.choice) {
    return {fmt::format("{} cannot run here in {} ({}), so another choice takes its place, which may be slow",
                        named.choice->config.family, type, demands_of(named, problem.dtype).unsupported_reason)};
  }
  if (answer.selector == nullptr) {
    return {fmt::format("'{}' was not tuned in {}, so the choice is generic and may be slow. There are trees for:{}",
                        device_name_, type, list_of_trees(model_))};
  }
  std::vector<std::string> notes;
  if (answer.tuned_on() != device_name_) {
    notes.push_back(
        fmt::format("'{}' was not tuned in {}, so it gets the tree of {}", device_name_, type, answer.tuned_on()));
  }
  const auto note_untuned = [&](std::string_view transpose) {
    notes.push_back(fmt::format(
        "the tree for {} has no record of a shape with {}, so its choice may be many times too slow; tune such shapes",
        type, transpose));
  };
  const Evidence& evidence = answer.selector->evidence;
  if (problem.trans_a && !evidence.has_trans_a) note_untuned("trans_a");
  if (!problem.trans_b || has_block_weights(problem.dtype)) return notes;
  if (!problem.rhs_constant && !evidence.has_variable_trans_b) note_untuned("trans_b and a B that changes");
  // Our own kernels read a copy of a constant B, which is the same whether or not B was transposed.
  if (problem.rhs_constant && !evidence.has_constant_trans_b && !is_our_kernel(*answer.choice)) {
    note_untuned("trans_b");
  }
  return notes;
}

}  // namespace gemmsmith
