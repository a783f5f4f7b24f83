#include "heuristics/model/dispatch.hpp"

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

bool multiplies_in_doubles(const TunedTree& selector) {
  return std::ranges::any_of(selector.tree.choices,
                             [](const KernelChoice& each) { return each.config.family == "dmma"; });
}

/// 0 for the device itself, 1 for what may be its chip, more for other chips of its architecture, and nothing for the
/// rest.
std::optional<std::ptrdiff_t> remoteness(const TunedTree& selector, std::string_view device_name, const Chip* chip) {
  if (selector.device.name == device_name) return 0;
  if (!device_name.empty() && selector.device.reported_name == device_name) return 1;
  const Chip* tuned = chip_of(selector.device.name);
  if (chip == nullptr || tuned == nullptr || tuned->architecture != chip->architecture) return std::nullopt;
  if (chip->has_slow_doubles && !tuned->has_slow_doubles && multiplies_in_doubles(selector)) return std::nullopt;
  return 1 + std::abs(tuned - chip);
}

/// Our own kernels read a copy of a constant B, which is the same whether or not B was transposed.
bool copies_constant_rhs(const KernelChoice& choice) {
  const auto& families = Catalog::builtin().all();
  return families.contains(choice.config.family) && families.at(choice.config.family).library.empty();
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
    if (tuned != nullptr && !model.is_from_mlgo) architectures.insert(tuned->architecture);
  }
  std::vector<const Chip*> related;
  for (const Chip& chip : chips()) {
    if (architectures.contains(chip.architecture)) related.push_back(&chip);
  }
  return related;
}

Route route_for(const Model& model, std::string_view device_name, const Chip* chip) {
  Route route;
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

Dispatcher::Dispatcher(const Model& model, std::string device_name)
    : model_(model), device_name_(std::move(device_name)) {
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
    break;
  }
  return answer;
}

Answer Dispatcher::select(const Problem& problem) const {
  const auto destination = route_.destinations.find(problem.dtype);
  if (destination == route_.destinations.end()) return {};
  const auto [selector, match] = destination->second;
  if (selector == nullptr) return select_generic(problem);
  Answer answer{match, nullptr, selector};
  answer.choice = &selector->tree.choices[selector->tree.select(problem, &answer.path, match == Match::device)];
  return answer;
}

Answer Dispatcher::require(const Problem& problem) const {
  Answer answer = select(problem);
  if (answer.match != Match::none) return answer;
  throw InputError("the model has no {} for {}; give --dtype or --device for one of:{}", name_of(problem.dtype),
                   device_name_, list_of_trees(model_));
}

std::vector<std::string> Dispatcher::caveats(const Problem& problem) const {
  const Answer answer = require(problem);
  const std::string_view type = name_of(problem.dtype);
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
  if (problem.rhs_constant && !evidence.has_constant_trans_b && !copies_constant_rhs(*answer.choice)) {
    note_untuned("trans_b");
  }
  return notes;
}

}  // namespace gemmsmith
