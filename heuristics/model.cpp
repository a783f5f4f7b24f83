#include "heuristics/model.hpp"

#include <algorithm>

#include "kernels/spec/error.hpp"
#include "kernels/spec/variables.hpp"

namespace gemmsmith {

Choice Choice::of(const Kernel& kernel) {
  return {kernel.config(), kernel.guard(), kernel.work_group(), kernel.work_group_is_fixed()};
}

std::size_t Tree::leaf_for(const Scope& problem, std::vector<Step>* path) const {
  std::size_t index = 0;
  while (const auto& test = nodes[index].test) {
    const bool held = test->holds(problem);
    if (path != nullptr) path->push_back({*test, held, false});
    index = held ? nodes[index].if_true : nodes[index].if_false;
  }
  return index;
}

std::size_t Tree::select(const Problem& problem, std::vector<Step>* path) const {
  const Scope scope = problem_scope(problem);
  const Node& leaf = nodes[leaf_for(scope, path)];
  const Choice& preferred = choices[leaf.choice];
  const bool is_legal = preferred.guard.holds(scope);
  if (path != nullptr && !preferred.is_always_legal()) path->push_back({preferred.guard, is_legal, true});
  return is_legal ? leaf.choice : leaf.fallback;
}

std::string_view name_of(Match match) {
  constexpr std::array<std::string_view, 4> kNames{"device", "architecture", "generic", "none"};
  return kNames.at(static_cast<std::size_t>(match));
}

Answer Model::select(const std::string& device_name, const Problem& problem) const {
  bool knows_device = false;
  bool knows_dtype = false;
  for (const Selector& selector : selectors) {
    if (selector.device.name == device_name && selector.dtype == problem.dtype) {
      Answer answer{Match::device};
      answer.choice = &selector.tree.choices[selector.tree.select(problem, &answer.path)];
      return answer;
    }
    knows_device = knows_device || selector.device.name == device_name;
    knows_dtype = knows_dtype || selector.dtype == problem.dtype;
  }
  return knows_dtype && !knows_device ? Answer{Match::generic, &generic} : Answer{};
}

Answer Model::require(const std::string& device_name, const Problem& problem) const {
  Answer answer = select(device_name, problem);
  if (answer.match != Match::none) return answer;
  std::string tuned;
  for (const Selector& selector : selectors) {
    tuned += fmt::format("\n  {} on {}", name_of(selector.dtype), selector.device.name);
  }
  throw InputError("the model has no {} for {}; give --dtype or --device for one of:{}", name_of(problem.dtype),
                   device_name, tuned);
}

std::vector<std::string> Model::device_names() const {
  std::vector<std::string> names;
  for (const Selector& selector : selectors) {
    if (std::find(names.begin(), names.end(), selector.device.name) == names.end()) {
      names.push_back(selector.device.name);
    }
  }
  return names;
}

}  // namespace gemmsmith
