#include "heuristics/model/dispatch.hpp"

#include <algorithm>
#include <optional>

#include "support/error.hpp"

namespace gemmsmith {
namespace {

/// 0 for the device itself, 1 for its chip, more for other chips of its architecture, and nothing for the rest.
std::optional<std::ptrdiff_t> remoteness(const TunedTree& selector, std::string_view device_name, const Chip* chip) {
  if (selector.device.name == device_name) return 0;
  const Chip* tuned = chip_of(selector.device.name);
  if (chip == nullptr || tuned == nullptr || tuned->architecture != chip->architecture) return std::nullopt;
  return 1 + std::abs(tuned - chip);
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
    if (const Chip* tuned = chip_of(selector.device.name)) architectures.insert(tuned->architecture);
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
    const bool is_same = *distance == 0 || (*distance == 1 && chip->brand == Brand::mali);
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
    route.destinations.insert({selector.dtype, {nullptr, Match::generic}});
  }
  return route;
}

Dispatcher::Dispatcher(const Model& model, std::string device_name)
    : model_(model), device_name_(std::move(device_name)) {
  const std::vector<const Chip*> related = related_chips(model);
  const auto chip = std::ranges::find_if(related, [&](const Chip* each) { return is_chip(device_name_, *each); });
  route_ = route_for(model, device_name_, chip != related.end() ? *chip : nullptr);
}

Answer Dispatcher::select(const Problem& problem) const {
  const auto destination = route_.destinations.find(problem.dtype);
  if (destination == route_.destinations.end()) return {};
  const auto [selector, match] = destination->second;
  Answer answer{match, &model_.generic, selector};
  if (selector == nullptr) return answer;
  answer.choice = &selector->tree.choices[selector->tree.select(problem, &answer.path, match == Match::device)];
  return answer;
}

Answer Dispatcher::require(const Problem& problem) const {
  Answer answer = select(problem);
  if (answer.match != Match::none) return answer;
  throw InputError("the model has no {} for {}; give --dtype or --device for one of:{}", name_of(problem.dtype),
                   device_name_, list_of_trees(model_));
}

std::optional<std::string> Dispatcher::caveat(DataType dtype) const {
  const Answer answer = require({.dtype = dtype});
  if (answer.selector == nullptr) {
    return fmt::format("'{}' was not tuned in {}, so the choice is generic and may be slow. There are trees for:{}",
                       device_name_, name_of(dtype), list_of_trees(model_));
  }
  if (answer.tuned_on() == device_name_) return std::nullopt;
  return fmt::format("'{}' was not tuned in {}, so it gets the tree of {}", device_name_, name_of(dtype),
                     answer.tuned_on());
}

}  // namespace gemmsmith
