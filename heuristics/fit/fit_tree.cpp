#include "heuristics/fit/fit_tree.hpp"

#include <algorithm>

#include <cmath>
#include <map>

#include "core/variables.hpp"
#include "heuristics/acl/limits.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/failures.hpp"
#include "heuristics/fit/grow.hpp"
#include "heuristics/fit/packings.hpp"
#include "heuristics/fit/portfolio.hpp"
#include "heuristics/fit/training_set.hpp"
#include "heuristics/model/generic.hpp"

namespace gemmsmith {
namespace {

using Columns = std::vector<std::size_t>;

double leaf_penalty_for(const TimingTable& table, const Columns& shapes) {
  const auto count = static_cast<double>(shapes.size());
  return kFit.leaf_penalty + kFit.leaf_penalty_per_shape * count +
         kFit.leaf_penalty_for_noise * table.noise_of(shapes) * std::sqrt(count);
}

/// By node and choice: the weighted loss of the samples that end there.
Matrix leaf_losses(const GrownTree& tree, const Samples& samples) {
  Matrix sums(tree.nodes.size(), samples.losses.columns());
  for (std::size_t row = 0; row < samples.size(); ++row) {
    for (std::size_t i = 0; i < sums.columns(); ++i) {
      sums[tree.leaf_of[row]][i] += static_cast<float>(samples.weights[row]) * samples.losses[row][i];
    }
  }
  return sums;
}

/// The choices that the tree may use. The first is always legal.
Columns portfolio_for(const TrainingSet& training_set, std::size_t max_kernels, double leaf_penalty) {
  std::vector<bool> may_lead;
  for (const KernelChoice& choice : training_set.choices()) may_lead.push_back(choice.is_always_legal());
  // With the generic choice alone, no timing would be used at all.
  const std::size_t size = std::max<std::size_t>(max_kernels, training_set.sources().front() == nullptr ? 2 : 1);
  const Samples& samples = training_set.samples();
  return choose_portfolio(samples.losses, samples.weights, may_lead, size, kFit.leaves_per_kernel * leaf_penalty);
}

/// Gives each guarded leaf the always legal choice that does best on its samples, above all on those it turns away.
void choose_fallbacks(Tree& tree, const GrownTree& grown, Samples samples) {
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const KernelChoice& choice = tree.choices[tree.nodes[grown.leaf_of[row]].choice];
    if (choice.guard.constant() == 1 || choice.guard.holds(problem_scope(samples.problems[row]))) {
      samples.weights[row] *= kFit.legal_sample_weight;
    }
  }
  const Matrix sums = leaf_losses(grown, samples);
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    Node& leaf = tree.nodes[index];
    for (std::size_t i = 0; i < tree.choices.size(); ++i) {
      if (tree.choices[i].is_always_legal() && sums[index][i] < sums[index][leaf.fallback]) leaf.fallback = i;
    }
  }
}

/// A tree of Arm's kernels must not fall back on one of ours.
const KernelChoice& generic_for(const TimingTable& table, FitTarget target) {
  const bool is_all_acl = !table.candidates.empty() && std::ranges::all_of(table.candidates, [](const Candidate& each) {
    return is_acl_family(each.choice.config.family);
  });
  if (is_all_acl || target != FitTarget::cpp) return acl_generic_choice(is_all_acl);
  return generic_choice(table.shapes.front().problem.dtype);
}

/// Keeps only the choices that a leaf can return, in the order that a reader meets them.
FittedTree without_unused(const FittedTree& fitted) {
  FittedTree result{{{}, fitted.tree.nodes}, {}};
  std::map<std::size_t, std::size_t> renumbered;
  const auto keep = [&](std::size_t old) {
    if (renumbered.emplace(old, renumbered.size()).second) {
      result.tree.choices.push_back(fitted.tree.choices[old]);
      result.sources.push_back(fitted.sources[old]);
    }
    return renumbered.at(old);
  };
  for (Node& node : result.tree.nodes) {
    if (node.test) continue;
    const bool needs_fallback = !fitted.tree.choices[node.choice].is_always_legal();
    node.choice = keep(node.choice);
    node.fallback = needs_fallback ? keep(node.fallback) : node.choice;
  }
  return result;
}

FittedTree fit_among_all(const TimingTable& table, const Columns& shapes, const FitOptions& options) {
  const bool has_tree = options.max_kernels > 1 && options.max_leaves > 1;
  const KernelChoice generic = unfailed_like(generic_for(table, options.target), table);
  const bool is_for_mlgo = options.target == FitTarget::mlgo;
  const TrainingSet training_set(table, shapes, has_tree ? options.max_kernels + kFit.spare_configs : 1, generic,
                                 options.objective);
  const EvidencePruner pruner(training_set.samples(), shapes.size(), table.noise_of(shapes));
  const double leaf_penalty = leaf_penalty_for(table, shapes);
  const Columns portfolio = portfolio_for(training_set, options.max_kernels, leaf_penalty);
  const Samples samples = training_set.samples_with_fallback(portfolio.front()).with_choices(portfolio);
  const Splitter splitter(samples.problems, is_for_mlgo ? mlgo_features() : all_features());
  const GrownTree grown = grow_tree(samples, splitter, pruner, options.max_leaves, leaf_penalty);
  FittedTree fitted{{{}, grown.nodes}, {}};
  for (const std::size_t column : portfolio) {
    fitted.tree.choices.push_back(training_set.choices()[column]);
    fitted.sources.push_back(training_set.sources()[column]);
  }
  choose_fallbacks(fitted.tree, grown, training_set.samples().with_choices(portfolio));
  Columns known = shapes;
  for (std::size_t shape = 0; shape < table.shapes.size(); ++shape) {
    if (table.best_us[shape] == 0) known.push_back(shape);
  }
  avoid_failures(fitted, table, known, generic, is_for_mlgo);
  return without_unused(fitted);
}

}  // namespace

FittedTree fit_tree(const TimingTable& table, const std::vector<std::size_t>& shapes, const FitOptions& options) {
  if (!options.max_packings) return fit_among_all(table, shapes, options);
  const TimingTable limited =
      with_packings(table, best_packings(table, shapes, *options.max_packings, options.objective));
  Columns timed = shapes;
  std::erase_if(timed, [&](std::size_t shape) { return limited.best_us[shape] == 0; });
  FittedTree fitted = fit_among_all(limited, timed, options);
  for (const Candidate*& source : fitted.sources) {
    if (source != nullptr) source = &table.candidates[to_size(source - limited.candidates.data())];
  }
  return fitted;
}

}  // namespace gemmsmith
