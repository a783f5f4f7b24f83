#include "heuristics/selector/model.hpp"

#include <algorithm>

#include "core/variables.hpp"
#include "heuristics/selector/architecture.hpp"
#include "kernels/catalog.hpp"

namespace gemmsmith {

KernelChoice KernelChoice::of(const Kernel& kernel) {
  KernelChoice choice{kernel.config(), kernel.guard(), kernel.work_group(), kernel.work_group_is_fixed()};
  if (kernel.family().extensions.empty() || chip_of(kernel.device().name) == nullptr) return choice;
  Device relative = kernel.device();
  std::erase_if(relative.extensions,
                [](const std::string& name) { return name != "cl_khr_fp16"; });  // every Mali has it
  choice.needs_extension =
      Kernel(kernel.family(), kernel.config(), relative, kernel.dtype()).guard().text() != choice.guard.text();
  return choice;
}

KernelChoice KernelChoice::untuned(const Config& config) {
  const Family& family = Catalog::builtin().at(config.family);
  const Device usual{.max_work_group_size = 256, .max_work_item_sizes = {256, 256, 64}, .local_memory = 32768};
  return of(Kernel(family, config, usual, *family.dtypes.begin()));
}

KernelChoice KernelChoice::untuned(const std::string& family_name) {
  return untuned(Catalog::builtin().at(family_name).starts.front().config);
}

const Family* KernelChoice::builtin_family() const {
  const auto found = Catalog::builtin().all().find(config.family);
  return found != Catalog::builtin().all().end() ? &found->second : nullptr;
}

std::vector<std::size_t> Leaf::all() const {
  std::vector<std::size_t> places = contenders;
  places.insert(places.end(), fallbacks.begin(), fallbacks.end());
  return places;
}

std::size_t Tree::kernel_count() const {
  return choices.size() - to_size(std::ranges::count_if(choices, &KernelChoice::is_none));
}

const Leaf& Tree::leaf_for(const Scope& problem, std::vector<Step>* path) const {
  return root.leaf_for([&](const Expression& test) {
    const bool held = test.holds(problem);
    if (path != nullptr) path->push_back({test, held, false});
    return held;
  });
}

std::vector<std::size_t> Tree::by_predicted_time(std::vector<std::size_t> contenders, const Problem& problem) const {
  if (contenders.size() < 2) return contenders;
  const CountedProblem counted(problem);
  std::vector<Femtoseconds> times(choices.size());
  for (const std::size_t choice : contenders) times[choice] = choices[choice].cost->time(counted);
  std::ranges::reverse(contenders);
  std::ranges::stable_sort(contenders, {}, [&](std::size_t choice) { return times[choice]; });
  return contenders;
}

std::size_t Tree::select(const Problem& problem, std::vector<Step>* path, bool is_tuned_device) const {
  const Scope scope = problem_scope(problem);
  return choice_in(leaf_for(scope, path), problem, scope, path, is_tuned_device);
}

std::size_t Tree::choice_in(const Leaf& leaf, const Problem& problem, const Scope& scope, std::vector<Step>* path,
                            bool is_tuned_device) const {
  const auto is_legal = [&](std::size_t place) {
    const KernelChoice& choice = choices[place];
    const bool lacks_extension = choice.needs_extension && !is_tuned_device;
    const bool holds = !lacks_extension && choice.guard.holds(scope);
    if (path != nullptr && (lacks_extension || !choice.guard.constant())) {
      path->push_back({lacks_extension ? Expression::variable("is_tuned_device") : choice.guard, holds, true});
    }
    return holds;
  };
  std::vector<std::size_t> legal;
  std::ranges::copy_if(leaf.contenders, std::back_inserter(legal), is_legal);
  return legal.empty() ? *std::ranges::find_if(leaf.fallbacks, is_legal) : by_predicted_time(legal, problem).front();
}

std::vector<std::size_t> Tree::choices_near(const Problem& problem) const {
  const Scope scope = problem_scope(problem);
  std::vector<std::size_t> near;
  const auto add = [&](std::size_t choice) {
    if (std::ranges::count(near, choice) == 0) near.push_back(choice);
  };
  for (std::vector<const Node*> waiting{&root}; !waiting.empty();) {
    const Node& node = *waiting.back();
    waiting.pop_back();
    if (node.is_leaf()) {
      std::ranges::for_each(near.empty() ? by_predicted_time(node.leaf.contenders, problem) : node.leaf.contenders,
                            add);
      std::ranges::for_each(node.leaf.fallbacks, add);
    } else {
      const std::size_t taken = node.test.holds(scope) ? 0 : 1;
      waiting.insert(waiting.end(), {&node.children[1 - taken], &node.children[taken]});
    }
  }
  return near;
}

bool Tree::predicts() const {
  return std::ranges::any_of(choices, [](const KernelChoice& choice) { return choice.cost.has_value(); });
}

bool Tree::needs_extensions() const { return std::ranges::any_of(choices, &KernelChoice::needs_extension); }

bool Evidence::is_enough_for_gain(std::size_t timed_shapes) const {
  constexpr std::size_t kLargeSample = 48;
  return timed_shapes >= kLargeSample || 4 * timed_shapes >= 3 * (shapes + unmeasured_shapes);
}

FamilyOutline& Model::outline_for(const Config& config) {
  auto outline = std::ranges::find(families, config.family, &FamilyOutline::name);
  if (outline == families.end()) outline = families.insert(outline, {config.family, {}, {}});
  for (const auto& [name, value] : config.parameters) {
    if (std::ranges::count(outline->parameters, name) == 0) outline->parameters.push_back(name);
  }
  return *outline;
}

void Model::add_outlines_for(const std::vector<KernelChoice>& choices) {
  for (const KernelChoice& choice : choices) {
    if (!choice.is_none()) outline_for(choice.config);
  }
}

const TunedTree* Model::selector_for(std::string_view device_name, DataType dtype) const {
  const auto is_it = [&](const TunedTree& each) { return each.device.name == device_name && each.dtype == dtype; };
  const auto found = std::ranges::find_if(selectors, is_it);
  return found != selectors.end() ? &*found : nullptr;
}

std::string Model::tuned_name(const Device& device) const {
  const std::vector<std::string> names = device_names();
  for (const std::string& name : is_of_library() ? library_names(device.name) : std::vector<std::string>()) {
    if (std::ranges::count(names, name) > 0) return name;
  }
  const bool is_old =
      std::ranges::count(names, device.name) == 0 && std::ranges::count(names, device.reported_name) > 0;
  return is_old && !device.reported_name.empty() ? device.reported_name : device.name;
}

std::vector<std::string> Model::device_names() const {
  std::vector<std::string> names;
  for (const TunedTree& selector : selectors) {
    if (std::find(names.begin(), names.end(), selector.device.name) == names.end()) {
      names.push_back(selector.device.name);
    }
  }
  return names;
}

}  // namespace gemmsmith
