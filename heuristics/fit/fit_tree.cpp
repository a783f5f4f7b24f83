#include "heuristics/fit/fit_tree.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/variables.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/failures.hpp"
#include "heuristics/fit/grow.hpp"
#include "heuristics/fit/packings.hpp"
#include "heuristics/fit/portfolio.hpp"
#include "heuristics/fit/training_set.hpp"
#include "heuristics/selector/generic.hpp"

namespace gemmsmith {
namespace {

using Columns = std::vector<std::size_t>;

double leaf_penalty_for(const CandidateTable& table, const Columns& shapes) {
  const auto count = static_cast<double>(shapes.size());
  return kFit.leaf_penalty + kFit.leaf_penalty_per_shape * count +
         kFit.leaf_penalty_for_noise * table.noise_of(shapes) * std::sqrt(count);
}

/// By leaf and choice: the weighted loss of the samples that end there.
Matrix leaf_losses(const GrownTree& tree, const Samples& samples) {
  Matrix sums(tree.root.leaf_count(), samples.losses.columns());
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
  std::vector<Leaf*> leaves;
  tree.root.for_each_leaf([&](Leaf& leaf) { leaves.push_back(&leaf); });
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const KernelChoice& choice = tree.choices[leaves[grown.leaf_of[row]]->choice];
    if (choice.guard.constant() == 1 || choice.guard.holds(problem_scope(samples.problems[row]))) {
      samples.weights[row] *= kFit.legal_sample_weight;
    }
  }
  const Matrix sums = leaf_losses(grown, samples);
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    Leaf& leaf = *leaves[index];
    for (std::size_t i = 0; i < tree.choices.size(); ++i) {
      if (tree.choices[i].is_always_legal() && sums[index][i] < sums[index][leaf.fallback]) leaf.fallback = i;
    }
  }
}

/// A tree of a library's kernels must not fall back on one of ours.
KernelChoice generic_for(const CandidateTable& table, const FitTarget& target) {
  std::set<std::string> fallbacks;
  for (const Candidate& candidate : table.candidates) {
    const Family* family = candidate.choice.builtin_family();
    fallbacks.insert(family != nullptr ? family->fallback : "");
  }
  if (fallbacks.size() == 1 && !fallbacks.contains("")) return KernelChoice::untuned(*fallbacks.begin());
  return target.generic != nullptr ? *target.generic : generic_choice(table.shapes.front().problem.dtype);
}

/// Keeps only the choices that a leaf can return, in the order that a reader meets them.
FittedTree without_unused(const FittedTree& fitted) {
  FittedTree result{{{}, fitted.tree.root}, {}};
  std::map<std::size_t, std::size_t> renumbered;
  const auto keep = [&](std::size_t old) {
    if (renumbered.emplace(old, renumbered.size()).second) {
      result.tree.choices.push_back(fitted.tree.choices[old]);
      result.sources.push_back(fitted.sources[old]);
    }
    return renumbered.at(old);
  };
  result.tree.root.for_each_leaf([&](Leaf& leaf) {
    const bool needs_fallback = !fitted.tree.choices[leaf.choice].is_always_legal();
    leaf.choice = keep(leaf.choice);
    leaf.fallback = needs_fallback ? keep(leaf.fallback) : leaf.choice;
  });
  return result;
}

FittedTree fit_among_all(const CandidateTable& table, const Columns& shapes, const FitOptions& options) {
  const bool has_tree = options.max_kernels > 1 && options.max_leaves > 1;
  const KernelChoice generic = unfailed_like(generic_for(table, options.target), table);
  const TrainingSet training_set(table, shapes, has_tree ? options.max_kernels + kFit.spare_configs : 1, generic,
                                 options.objective);
  const EvidencePruner pruner(training_set.samples(), shapes.size(), table.noise_of(shapes));
  const double leaf_penalty = leaf_penalty_for(table, shapes);
  const Columns portfolio = portfolio_for(training_set, options.max_kernels, leaf_penalty);
  const Samples samples = training_set.samples_with_fallback(portfolio.front()).with_choices(portfolio);
  const Splitter splitter(samples.problems, *options.target.features);
  const GrownTree grown = grow_tree(samples, splitter, pruner, options.max_leaves, leaf_penalty);
  FittedTree fitted{{{}, grown.root}, {}};
  for (const std::size_t column : portfolio) {
    fitted.tree.choices.push_back(training_set.choices()[column]);
    fitted.sources.push_back(training_set.sources()[column]);
  }
  choose_fallbacks(fitted.tree, grown, training_set.samples().with_choices(portfolio));
  Columns known = shapes;
  for (std::size_t shape = 0; shape < table.shapes.size(); ++shape) {
    if (table.best_us[shape] == 0) known.push_back(shape);
  }
  avoid_failures(fitted, table, known, generic, options.target.tests_only_sizes);
  return without_unused(fitted);
}

}  // namespace

FittedTree fit_tree(const CandidateTable& table, const std::vector<std::size_t>& shapes, const FitOptions& options) {
  if (!options.max_packings) return fit_among_all(table, shapes, options);
  const CandidateTable limited =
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
