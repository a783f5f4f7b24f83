#include "heuristics/fit/fit_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "core/range.hpp"
#include "core/variables.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/fallback.hpp"
#include "heuristics/fit/score.hpp"
#include "heuristics/fit/verdict.hpp"
#include "heuristics/selector/generic.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

using Shapes = std::vector<std::size_t>;
using Candidates = std::vector<const Candidate*>;

std::size_t count_cells(Cell::State state, const Shapes& shapes, const Candidates& chosen) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    count += (chosen[i] != nullptr ? chosen[i]->cells[shapes[i]] : Cell()).state == state ? 1 : 0;
  }
  return count;
}

void add_scores(Evidence& evidence, const CandidateTable& table, const FittedTree& fitted, const Candidates& held_out,
                const FitOptions& options) {
  const Shapes shapes = table.scored_shapes();
  evidence.uncompared_shapes = evidence.shapes + evidence.unmeasured_shapes - shapes.size();
  if (shapes.empty()) return;
  const Candidates chosen = fitted.choices_for(table, shapes);
  evidence.fitted = score_of(table, shapes, chosen);
  if (options.objective == Objective::time) evidence.total_time = total_time_share(table, shapes, chosen);
  if (shapes.size() == 1) return;
  evidence.held_out = score_of(table, shapes, held_out);
  evidence.unmeasured =
      count_cells(Cell::State::unmeasured, shapes, chosen) + count_cells(Cell::State::unmeasured, shapes, held_out);
  evidence.single_held_out =
      score_of(table, shapes, held_out_choices(table, shapes, {1, 1, options.target, options.objective}));
}

std::optional<double> packing_share(const CandidateTable& table, const FittedTree& limited, FitOptions options) {
  Shapes shapes = table.scored_shapes();
  std::erase_if(shapes, [&](std::size_t shape) { return !table.shapes[shape].problem.rhs_constant; });
  if (!options.max_packings || shapes.empty()) return std::nullopt;
  options.max_packings.reset();
  options.previous = nullptr;
  const FittedTree free = fit_tree(table, table.timed_shapes(), options);
  std::vector<double> shares = shares_of_best(table, shapes, limited.choices_for(table, shapes));
  std::ranges::transform(shares, shares_of_best(table, shapes, free.choices_for(table, shapes)), shares.begin(),
                         std::divides());
  return weighted_geometric_mean(table, shapes, shares);
}

std::vector<LeafEvidence> evidence_by_leaf(const CandidateTable& table, const FittedTree& fitted) {
  const Shapes shapes = table.timed_shapes();
  const std::vector<double> shares = shares_of_best(table, shapes, fitted.choices_for(table, shapes));
  std::map<const Leaf*, std::vector<double>> by_leaf;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    by_leaf[&fitted.tree.leaf_for(problem_scope(table.shapes[shapes[i]].problem))].push_back(shares[i]);
  }
  std::vector<LeafEvidence> leaves;
  fitted.tree.root.for_each_leaf([&](const Leaf& leaf) {
    const std::vector<double>& own = by_leaf[&leaf];
    leaves.push_back({own.size(), own.empty() ? 0 : std::round(100 * geometric_mean(own)) / 100});
  });
  return leaves;
}

/// What the timed shapes were like.
void add_problems(Evidence& evidence, const CandidateTable& table, const Tree& tree) {
  Shapes shapes = table.timed_shapes();
  std::ranges::stable_partition(shapes, [&](std::size_t shape) { return table.shapes[shape].count > 0; });
  evidence.has_only_constant_rhs = true;
  for (const std::size_t shape : shapes) {
    const Problem& problem = evidence.problems.emplace_back(table.shapes[shape].problem);
    if (problem.trans_a) evidence.has_trans_a = true;
    if (problem.trans_b) (problem.rhs_constant ? evidence.has_constant_trans_b : evidence.has_variable_trans_b) = true;
    if (!problem.rhs_constant) evidence.has_only_constant_rhs = false;
  }
  const auto builds_for_each = [](const KernelChoice& choice) {
    return choice.builtin_family() != nullptr && choice.builtin_family()->builds_for_each_shape;
  };
  if (std::ranges::none_of(tree.choices, builds_for_each)) evidence.problems.clear();
}

/// Times from elsewhere count as host and warm if they name no method, but that is not known.
std::optional<TimingMethod> known_method(const Timings& timings) {
  const auto is_imported = [](const auto& entry) {
    return entry.second.revision == kImportedRevision || entry.second.is_external;
  };
  if (timings.method == kHostWarm && std::ranges::all_of(timings.families, is_imported)) return std::nullopt;
  return timings.method;
}

Verification verification_of(const FittedTree& fitted, const Timings& timings) {
  Verification verified;
  for (const Candidate* source : fitted.sources) {
    if (source == nullptr) continue;
    const Config& config = source->choice.config;
    verified.add(timings.families.at(config.family));
    if (verified.families.contains(config.family)) verified.configs.emplace(config.text, source->verified);
  }
  return verified;
}

std::optional<KernelChoice> wanted_fallback(const Timings& timings, const FitOptions& options,
                                            const SelectorOptions& of_model) {
  if (of_model.fallback.empty() && options.target.generic != nullptr) return std::nullopt;
  return located("--fallback", [&] { return fallback_for(timings, of_model.fallback); });
}

std::optional<TunedTree> fit_on(const Timings& timings, const CandidateTable& table, FitOptions options) {
  if (!options.max_packings) options.max_packings = usual_packings(timings.ranges);
  const Shapes shapes = table.called_shapes();
  if (shapes.empty()) return std::nullopt;
  std::future<Candidates> held_out = std::async(std::launch::async, [&] {
    const Shapes scored = table.scored_shapes();
    return scored.size() > 1 ? held_out_choices(table, scored, options) : Candidates();
  });
  const FittedTree fitted = fit_tree(table, table.timed_shapes(), options);
  const Family* baseline = timings.baseline();
  const auto is_tunable = [&](const Config& config) { return timings.families.at(config.family).is_tunable(); };
  Evidence evidence{.shapes = shapes.size(),
                    .nearby_shapes = table.timed_shapes().size() - shapes.size(),
                    .configs = to_size(std::ranges::count_if(timings.configs, is_tunable)),
                    .measurements = timings.attempts.size(),
                    .digest = digest_of(table),
                    .failed = count_cells(Cell::State::failed, shapes, fitted.choices_for(table, shapes)),
                    .verdict = verdict_on(timings, table),
                    .method = known_method(timings),
                    .unmeasured_shapes = timings.unmeasured_shapes,
                    .max_packings = options.max_packings,
                    .packing_share = packing_share(table, fitted, options),
                    .domain = domain_of(timings.shapes, timings.ranges),
                    .leaves = evidence_by_leaf(table, fitted)};
  add_problems(evidence, table, fitted.tree);
  evidence.is_beyond_limits = fitted.tree.kernel_count() > most_kernels(table, table.timed_shapes(), options) ||
                              fitted.tree.leaf_count() > options.max_leaves;
  add_scores(evidence, table, fitted, held_out.get(), options);
  if (const Gain gain = gain_over_baseline(table, fitted); baseline != nullptr && gain.speedup) {
    evidence.baseline = fmt::format("{} {}", baseline->title, baseline->library_version());
    evidence.baseline_speedup = gain.speedup;
    evidence.baseline_shapes = gain.shapes;
  }
  return TunedTree{timings.device, timings.dtype, fitted.tree, evidence, verification_of(fitted, timings)};
}

}  // namespace

Candidates held_out_choices(const CandidateTable& table, const Shapes& scored, FitOptions options) {
  options.previous = nullptr;  // it may have seen any shape
  const std::size_t folds = std::min(kFit.folds, scored.size());
  std::vector<std::size_t> fold_of(table.shapes.size());
  std::vector<bool> is_unscored_and_nearby;
  for (std::size_t shape = 0; shape < fold_of.size(); ++shape) {
    fold_of[shape] = shape % folds;
    is_unscored_and_nearby.push_back(origin_of(table.shapes[shape]) == Origin::nearby);
  }
  for (std::size_t i = 0; i < scored.size(); ++i) {
    fold_of[scored[i]] = i % folds;
    is_unscored_and_nearby[scored[i]] = false;
  }
  std::vector<std::future<FittedTree>> trees;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    Shapes training = table.timed_shapes();
    // A nearby shape may have been drawn around one that is held out.
    std::erase_if(training, [&](std::size_t shape) { return fold_of[shape] == fold || is_unscored_and_nearby[shape]; });
    trees.push_back(std::async(std::launch::async, fit_tree, std::cref(table), std::move(training), options));
  }
  Candidates chosen(scored.size());
  for (std::size_t fold = 0; fold < folds; ++fold) {
    const FittedTree fitted = trees[fold].get();
    for (std::size_t i = fold; i < scored.size(); i += folds) {
      chosen[i] = fitted.choice_for(table.shapes[scored[i]].problem);
    }
  }
  return chosen;
}

Gain gain_over_baseline(const CandidateTable& table, const FittedTree& fitted) {
  Shapes compared;
  std::vector<double> speedups;
  for (const std::size_t shape : table.called_shapes()) {
    const Candidate* ours = fitted.choice_for(table.shapes[shape].problem);
    if (ours == nullptr || !ours->cells[shape].is_timed() || !table.baseline[shape].is_timed()) continue;
    compared.push_back(shape);
    speedups.push_back(table.baseline[shape].time_us / ours->cells[shape].time_us);
  }
  if (compared.empty()) return {};
  return {weighted_geometric_mean(table, compared, speedups), compared.size()};
}

std::string digest_of(const CandidateTable& table) {
  std::string text;
  for (const Shape& shape : table.shapes) text += fmt::format("{} {}\n", shape.problem.text(), shape.count);
  for (const Candidate& candidate : table.candidates) {
    std::string times = candidate.choice.config.text;
    for (const Cell& cell : candidate.cells) fmt::format_to(std::back_inserter(times), " {}", cell.time_us);
    text += digest(times);
  }
  return digest(text);
}

std::optional<TunedTree> fit_selector(const Timings& timings, FitOptions options, const SelectorOptions& of_model) {
  options.fallback = wanted_fallback(timings, options, of_model);
  if (const auto& previous = of_model.previous) {
    const TunedTree* earlier = previous->selector_for(previous->tuned_name(timings.device), timings.dtype);
    options.previous = earlier != nullptr ? &earlier->tree : nullptr;
  }
  const auto fit = [&](const Timings& usable) {
    const CandidateTable table(usable, options.target.narrow);
    return fit_on(usable, table, options);
  };
  return options.target.runnable ? fit(options.target.runnable(timings)) : fit(timings);
}

Model fit_model(const std::vector<Timings>& all, const FitOptions& options, const SelectorOptions& of_model) {
  Model model;
  for (const Timings& timings : all) {
    auto selector = fit_selector(timings, options, of_model);
    if (!selector) continue;
    // Ours serves other devices too if any tree has it.
    const std::optional<KernelChoice> fallback = wanted_fallback(timings, options, of_model);
    if (!fallback || model.generic.is_none()) model.generic = fallback.value_or(generic_choice(DataType::f32));
    model.add_outlines_for({model.generic, fallback.value_or(generic_choice(timings.dtype))});
    model.add_outlines_for(selector->tree.choices);
    model.selectors.push_back(std::move(*selector));
    for (const Config& config : timings.configs) {
      const Family& family = timings.families.at(config.family);
      if (family.is_tunable()) {
        std::vector<std::string>& revisions = model.outline_for(config).revisions;
        if (std::ranges::count(revisions, family.revision) == 0) revisions.push_back(family.revision);
      }
    }
  }
  return model;
}

}  // namespace gemmsmith
