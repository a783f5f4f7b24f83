#include "heuristics/dispatch.hpp"

#include <algorithm>
#include <optional>

#include "kernels/spec/error.hpp"

namespace gemmsmith {
namespace {

/// 0 for the device itself, 1 for its model, more for other models of its architecture, and nothing for the rest.
std::optional<std::ptrdiff_t> remoteness(const Selector& selector, std::string_view device_name, const GpuModel* gpu) {
  if (selector.device.name == device_name) return 0;
  const GpuModel* tuned = model_of(selector.device.name);
  if (gpu == nullptr || tuned == nullptr || tuned->architecture != gpu->architecture) return std::nullopt;
  return 1 + std::abs(tuned - gpu);
}

}  // namespace

std::string_view name_of(Match match) {
  constexpr std::array<std::string_view, 4> kNames{"device", "architecture", "generic", "none"};
  return kNames.at(static_cast<std::size_t>(match));
}

std::vector<const GpuModel*> related_models(const Model& model) {
  std::set<std::string_view> architectures;
  for (const Selector& selector : model.selectors) {
    if (const GpuModel* tuned = model_of(selector.device.name)) architectures.insert(tuned->architecture);
  }
  std::vector<const GpuModel*> related;
  for (const GpuModel& gpu : gpu_models()) {
    if (architectures.contains(gpu.architecture)) related.push_back(&gpu);
  }
  return related;
}

Route route_for(const Model& model, std::string_view device_name, const GpuModel* gpu) {
  Route route;
  std::map<DataType, std::ptrdiff_t> nearest;
  for (const Selector& selector : model.selectors) {
    const auto distance = remoteness(selector, device_name, gpu);
    if (!distance || (nearest.contains(selector.dtype) && nearest[selector.dtype] <= *distance)) continue;
    nearest[selector.dtype] = *distance;
    // A Mali's name adds only its revision and cores to the model, while an "H100" may be one of several cards.
    const Match match = *distance == 0 || (*distance == 1 && gpu->is_mali) ? Match::device : Match::architecture;
    route.stops[selector.dtype] = {&selector, match};
    route.match = std::min(route.match, match);
  }
  // On a tuned device, a missing data type is an oversight that the user should hear of.
  if (route.match == Match::device) return route;
  for (const Selector& selector : model.selectors) route.stops.insert({selector.dtype, {nullptr, Match::generic}});
  return route;
}

Dispatcher::Dispatcher(const Model& model, std::string device_name)
    : model_(model), device_name_(std::move(device_name)) {
  const std::vector<const GpuModel*> related = related_models(model);
  const auto gpu = std::ranges::find_if(related, [&](const GpuModel* each) { return is_model(device_name_, *each); });
  route_ = route_for(model, device_name_, gpu != related.end() ? *gpu : nullptr);
}

Answer Dispatcher::select(const Problem& problem) const {
  const auto stop = route_.stops.find(problem.dtype);
  if (stop == route_.stops.end()) return {};
  const auto [selector, match] = stop->second;
  Answer answer{match, &model_.generic, selector};
  if (selector == nullptr) return answer;
  answer.choice = &selector->tree.choices[selector->tree.select(problem, &answer.path, match == Match::device)];
  return answer;
}

Answer Dispatcher::require(const Problem& problem) const {
  Answer answer = select(problem);
  if (answer.match != Match::none) return answer;
  std::string tuned;
  for (const Selector& selector : model_.selectors) {
    tuned += fmt::format("\n  {} on {}", name_of(selector.dtype), selector.device.name);
  }
  throw InputError("the model has no {} for {}; give --dtype or --device for one of:{}", name_of(problem.dtype),
                   device_name_, tuned);
}

}  // namespace gemmsmith
