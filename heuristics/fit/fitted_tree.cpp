#include "heuristics/fit/fitted_tree.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace gemmsmith {
namespace {

/// Drops the fallbacks that cannot be reached, since an earlier choice has the same guard or none.
void drop_idle_fallbacks(Leaf& leaf, const std::vector<KernelChoice>& choices) {
  std::set<std::pair<std::string, bool>> tried;
  const auto is_new = [&](std::size_t choice) {
    return !tried.contains({"1", false}) &&
           tried.emplace(choices[choice].guard.text(), choices[choice].needs_extension).second;
  };
  std::ranges::for_each(leaf.contenders, is_new);
  std::vector<std::size_t> reached;
  std::ranges::copy_if(leaf.fallbacks, std::back_inserter(reached), is_new);
  leaf.fallbacks = reached;
}

}  // namespace

std::size_t FittedTree::place_of(const Candidate* source, const KernelChoice& choice) {
  for (std::size_t place = 0; place < sources.size(); ++place) {
    if (sources[place] == source && tree.choices[place].config.text == choice.config.text) return place;
  }
  sources.push_back(source);
  tree.choices.push_back(choice);
  return sources.size() - 1;
}

FittedTree FittedTree::without_unused() const {
  FittedTree result{{{}, tree.root}, {}};
  std::map<std::size_t, std::size_t> renumbered;
  const auto keep = [&](std::size_t& place, bool predicts) {
    const std::size_t old = place;
    if (renumbered.emplace(old, renumbered.size()).second) {
      result.tree.choices.emplace_back(tree.choices[old]).cost.reset();
      result.sources.push_back(sources[old]);
    }
    place = renumbered.at(old);
    if (predicts) result.tree.choices[place].cost = tree.choices[old].cost;
  };
  result.tree.root.for_each_leaf([&](Leaf& leaf) {
    drop_idle_fallbacks(leaf, tree.choices);
    for (std::size_t& place : leaf.contenders) keep(place, leaf.predicts());
    for (std::size_t& place : leaf.fallbacks) keep(place, false);
  });
  return result;
}

}  // namespace gemmsmith
