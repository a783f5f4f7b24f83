#include "heuristics/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "heuristics/portfolio.hpp"
#include "kernels/spec/catalog.hpp"
#include "kernels/spec/files.hpp"

namespace gemmsmith {
namespace {

using Shapes = std::vector<std::size_t>;

/// Here and not where the model is written, so that a model gives the same header before and after it is saved.
double rounded(double value) { return std::round(value * 1e4) / 1e4; }

double weighted_geometric_mean(const TimingTable& table, const Shapes& shapes, const std::vector<double>& values) {
  const std::vector<double> weights = weights_of(table, shapes);
  double log_sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) log_sum += weights[i] * std::log(values[i]);
  return rounded(std::exp(log_sum / static_cast<double>(values.size())));
}

/// `chosen` has a cell for each of `shapes`. One without a time is scored as the shape's slowest.
Score score_of(const TimingTable& table, const Shapes& shapes, const std::vector<Cell>& chosen) {
  std::vector<double> shares;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    shares.push_back(table.best_us[shapes[i]] / (chosen[i].is_timed() ? chosen[i].time_us : table.worst_us[shapes[i]]));
  }
  const double mean = weighted_geometric_mean(table, shapes, shares);
  std::sort(shares.begin(), shares.end());
  const double rank = 0.05 * static_cast<double>(shares.size() - 1);
  const auto at = [&](double whole_rank) { return shares[static_cast<std::size_t>(whole_rank)]; };
  return {mean, rounded(std::lerp(at(std::floor(rank)), at(std::ceil(rank)), rank - std::floor(rank))),
          rounded(shares.front())};
}

/// For each shape, the choice of a tree that was fitted without the fifth of the shapes that it is in.
std::vector<Cell> held_out_choices(const TimingTable& table, const Shapes& shapes, const FitOptions& options) {
  const std::size_t folds = std::min<std::size_t>(5, shapes.size());
  std::vector<Cell> chosen(shapes.size());
  for (std::size_t fold = 0; fold < folds; ++fold) {
    Shapes training;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (i % folds != fold) training.push_back(shapes[i]);
    }
    const FittedTree fitted = fit_tree(table, training, options);
    for (std::size_t i = fold; i < shapes.size(); i += folds) chosen[i] = fitted.chosen_cell(table, shapes[i]);
  }
  return chosen;
}

void compare_with_baseline(const Timings& timings, const TimingTable& table, const FittedTree& fitted,
                           Evidence& evidence) {
  Shapes compared;
  std::vector<double> speedups;
  for (const std::size_t shape : table.timed_shapes()) {
    const Cell ours = fitted.chosen_cell(table, shape);
    if (!ours.is_timed() || !table.baseline[shape].is_timed()) continue;
    compared.push_back(shape);
    speedups.push_back(table.baseline[shape].time_us / ours.time_us);
  }
  if (compared.empty()) return;
  evidence.baseline = "CLBlast " + timings.families.at(std::string(kBaselineFamily)).library_version();
  evidence.baseline_speedup = weighted_geometric_mean(table, compared, speedups);
  evidence.baseline_shapes = compared.size();
}

/// Independent of the order of the measurements.
std::string digest_of(const TimingTable& table) {
  std::string text;
  for (const Shape& shape : table.shapes) text += fmt::format("{} {}\n", shape.problem.text(), shape.count);
  for (const Candidate& candidate : table.candidates) {
    std::string times = candidate.choice.config.text;
    for (const Cell& cell : candidate.cells) fmt::format_to(std::back_inserter(times), " {}", cell.time_us);
    text += digest(times);
  }
  return digest(text);
}

void add_once(std::vector<std::string>& list, const std::string& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
}

FamilyOutline& outline_for(std::vector<FamilyOutline>& outlines, const Config& config) {
  auto outline = std::find_if(outlines.begin(), outlines.end(), [&](auto& each) { return each.name == config.family; });
  if (outline == outlines.end()) outline = outlines.insert(outline, {config.family, {}, {}});
  for (const auto& parameter : config.parameters) add_once(outline->parameters, parameter.first);
  return *outline;
}

}  // namespace

std::optional<Selector> fit_selector(const Timings& timings, const FitOptions& options) {
  const TimingTable table(timings);
  const Shapes shapes = table.timed_shapes();
  if (shapes.empty()) return std::nullopt;
  const FittedTree fitted = fit_tree(table, shapes, options);

  std::vector<Cell> chosen;
  for (const std::size_t shape : shapes) chosen.push_back(fitted.chosen_cell(table, shape));
  const std::size_t configs = timings.configs.size() - timings.families.count(std::string(kBaselineFamily));
  Evidence evidence{shapes.size(), configs, timings.attempts.size(), digest_of(table), score_of(table, shapes, chosen)};
  if (shapes.size() > 1) {
    const std::vector<Cell> held_out = held_out_choices(table, shapes, options);
    evidence.held_out = score_of(table, shapes, held_out);
    evidence.unmeasured =
        to_size(std::count_if(held_out.begin(), held_out.end(), [](auto& cell) { return !cell.is_timed(); }));
    evidence.single_held_out = score_of(table, shapes, held_out_choices(table, shapes, {1, 1}));
  }
  compare_with_baseline(timings, table, fitted, evidence);
  return Selector{timings.device, timings.dtype, fitted.tree, evidence};
}

Model fit_model(const std::vector<Timings>& all, const FitOptions& options) {
  Model model{{}, {}, generic_choice()};
  outline_for(model.families, model.generic.config);
  for (const Timings& timings : all) {
    auto selector = fit_selector(timings, options);
    if (!selector) continue;
    model.selectors.push_back(std::move(*selector));
    for (const Config& config : timings.configs) {
      if (config.family == kBaselineFamily) continue;
      add_once(outline_for(model.families, config).revisions, timings.families.at(config.family).revision);
    }
  }
  return model;
}

}  // namespace gemmsmith
