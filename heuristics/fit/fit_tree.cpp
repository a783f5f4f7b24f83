#include "heuristics/fit/fit_tree.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/variables.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/failures.hpp"
#include "heuristics/fit/grow.hpp"
#include "heuristics/fit/packings.hpp"
#include "heuristics/fit/portfolio.hpp"
#include "heuristics/fit/previous.hpp"
#include "heuristics/fit/teacher.hpp"
#include "heuristics/fit/training_set.hpp"
#include "heuristics/selector/generic.hpp"

namespace gemmsmith {
namespace {

using Columns = std::vector<std::size_t>;

double leaf_penalty_for(const CandidateTable& table, const Columns& shapes) {
  const auto count = static_cast<double>(shapes.size());
  return kFit.noise / 2 + kFit.leaf_penalty_per_shape * count +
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
  const std::size_t size = training_set.choices().front().is_none()
                               ? max_kernels + 1
                               : std::max<std::size_t>(max_kernels, training_set.sources().front() == nullptr ? 2 : 1);
  const Samples& samples = training_set.samples();
  return choose_portfolio(samples.losses, samples.weights, may_lead, size, kFit.leaves_per_kernel * leaf_penalty);
}

/// Gives each leaf the always legal choice that does best on its samples, above all on those that it turns away. If
/// that is the generic one, all that were tuned come before it.
void choose_fallbacks(FittedTree& fitted, const GrownTree& grown, Samples samples) {
  const std::vector<KernelChoice>& choices = fitted.tree.choices;
  std::vector<Leaf*> leaves;
  fitted.tree.root.for_each_leaf([&](Leaf& leaf) { leaves.push_back(&leaf); });
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const auto is_legal = [&](std::size_t choice) { return samples.losses[row][choice] < kFailure; };
    // A sample that never reaches the fallback only breaks ties.
    if (std::ranges::any_of(leaves[grown.leaf_of[row]]->contenders, is_legal)) samples.weights[row] /= kFailure;
  }
  const Matrix sums = leaf_losses(grown, samples);
  for (std::size_t index = 0; index < leaves.size(); ++index) {
    Columns ranked(choices.size());
    std::iota(ranked.begin(), ranked.end(), 0);
    std::ranges::stable_sort(ranked, {}, [&](std::size_t choice) { return sums[index][choice]; });
    const std::size_t last =
        *std::ranges::find_if(ranked, [&](auto choice) { return choices[choice].is_always_legal(); });
    std::erase_if(ranked, [&](std::size_t choice) { return choice == last || fitted.sources[last] != nullptr; });
    ranked.push_back(last);
    if (fitted.sources[leaves[index]->contenders.front()] == nullptr) leaves[index]->contenders = {ranked.front()};
    leaves[index]->fallbacks = ranked;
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

void add_fallback(FittedTree& fitted, const KernelChoice& fallback, const CandidateTable& table) {
  const Candidate* source = table.find(fallback);
  const bool is_same = source != nullptr && source->choice.guard.text() == fallback.guard.text();
  const std::size_t place = fitted.place_of(is_same ? source : nullptr, fallback);
  const std::size_t none = fitted.place_of(nullptr, {});
  fitted.tree.root.for_each_leaf([&](Leaf& leaf) {
    if (leaf.contenders.front() == none) leaf = {{place}, {none}};
    std::erase(leaf.fallbacks, none);
    leaf.fallbacks.insert(leaf.fallbacks.end(), {place, none});
  });
}

FittedTree fit_among_all(const CandidateTable& table, const Columns& shapes, const FitOptions& options) {
  // The user's fallback may have a guard, so it only joins the finished tree, ahead of where that has no choice.
  const KernelChoice generic =
      options.fallback ? KernelChoice() : unfailed_like(generic_for(table, options.target), table);
  // A library whose kernels need a fallback of its own can only be given a table of thresholds.
  const bool may_predict = options.form == Form::automatic && !options.target.has_only_thresholds &&
                           (generic.is_none() || generic.builtin_family()->library.empty());
  const std::size_t most = most_kernels(table, shapes, options);
  const bool has_choice = most > 1 && (options.max_leaves > 1 || (may_predict && may_have_formulas(table, shapes)));
  // The shortlist is larger, since the made-up shapes may favour others than the measured ones.
  const TrainingSet training_set(table, shapes, has_choice ? 2 * most + 4 : 1, generic, options.objective, may_predict);
  const double leaf_penalty = leaf_penalty_for(table, shapes);
  const Columns portfolio =
      portfolio_for(training_set, training_set.has_formulas() ? most : options.max_kernels.value_or(kFit.usual_kernels),
                    leaf_penalty);
  Samples samples = training_set.samples_with_fallback(portfolio.front()).with_choices(portfolio);
  if (!may_predict) samples.predicted = Matrix(0, 0);
  std::optional<EvidencePruner> pruner;
  if (!training_set.has_formulas()) pruner.emplace(training_set.samples(), shapes.size(), table.noise_of(shapes));
  const Splitter splitter(samples.problems, *options.target.features);
  const GrownTree grown = grow_tree(samples, splitter, pruner ? &*pruner : nullptr, options.max_leaves, leaf_penalty);
  FittedTree fitted{{{}, grown.root}, {}};
  for (const std::size_t column : portfolio) {
    fitted.tree.choices.push_back(training_set.choices()[column]);
    fitted.sources.push_back(training_set.sources()[column]);
  }
  fitted.tree.root.for_each_leaf([&](Leaf& leaf) {
    if (leaf.predicts()) std::erase_if(leaf.contenders, [&](auto choice) { return fitted.sources[choice] == nullptr; });
  });
  choose_fallbacks(fitted, grown, training_set.samples().with_choices(portfolio));
  if (options.previous != nullptr) {
    fitted = with_previous_parts(fitted.without_unused(), table, shapes, samples.problems, options, most, may_predict);
  }
  Columns known = shapes;
  for (std::size_t shape = 0; shape < table.shapes.size(); ++shape) {
    if (table.best_us[shape] == 0) known.push_back(shape);
  }
  avoid_failures(fitted, table, known, generic, options.target.tests_only_sizes);
  if (options.fallback && !options.fallback->is_none()) add_fallback(fitted, *options.fallback, table);
  return fitted.without_unused();
}

}  // namespace

std::size_t most_kernels(const CandidateTable& table, const std::vector<std::size_t>& shapes,
                         const FitOptions& options) {
  const std::size_t with_formulas = table.is_of_cpu ? kFit.usual_cpu_kernels : kFit.usual_gpu_kernels;
  return options.max_kernels.value_or(may_have_formulas(table, shapes) ? with_formulas : kFit.usual_kernels);
}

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
