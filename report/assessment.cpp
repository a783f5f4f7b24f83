#include "report/assessment.hpp"

#include <algorithm>
#include <cmath>
#include <list>

#include "core/range.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/fit/score.hpp"
#include "heuristics/fit/verdict.hpp"
#include "support/error.hpp"
#include "workloads/domain.hpp"

namespace gemmsmith {
namespace {

SizeScore score_of_size(const CandidateTable& table, std::size_t max_kernels, std::optional<std::size_t> max_packings) {
  const FitOptions options{.max_kernels = max_kernels,
                           .max_leaves = max_kernels > 1 ? FitOptions().max_leaves : 1,
                           .max_packings = max_packings};
  const std::vector<std::size_t> shapes = table.scored_shapes();
  const FittedTree fitted = fit_tree(table, table.timed_shapes(), options);
  SizeScore score{max_kernels, score_of(table, shapes, fitted.choices_for(table, shapes)).geometric_mean, {}};
  if (shapes.size() > 1) {
    score.held_out = score_of(table, shapes, held_out_choices(table, shapes, options)).geometric_mean;
  }
  return score;
}

/// The tree with its choices found again in the table. A configuration that compiles a size in has several candidates.
/// One that never had a time has none, and gets a stand-in that holds its failures.
FittedTree placed_in(const CandidateTable& table, const Tree& tree, const TimingTable& cells,
                     std::list<Candidate>& stand_ins) {
  FittedTree fitted{tree, {}};
  for (const KernelChoice& choice : tree.choices) {
    const Candidate* source = table.find(choice);
    if (source == nullptr) {
      Candidate& stand_in = stand_ins.emplace_back(Candidate{0, choice, {}});
      for (const Shape& shape : table.shapes) stand_in.cells.push_back(cells.cell(choice.config.text, shape.problem));
      source = &stand_in;
    }
    fitted.sources.push_back(source);
  }
  return fitted;
}

std::vector<Problem> drawn_for_maps(const TunedTree& selector, const std::vector<Shape>& shapes) {
  constexpr std::size_t kEnoughForEachSquare = 8000;
  std::string text = selector.evidence.domain;
  const std::vector<Problem> problems = problems_of(shapes);
  for (const auto& [name, varies, size] : kVaryingSizes) {
    const auto [least, most] = std::ranges::minmax(problems, {}, size);
    if (selector.evidence.domain.empty() && name != 'b') {
      text += fmt::format("{}={}..{} ", name, least.*size, most.*size);
    }
  }
  Random random(1);
  return located("the model's domain", [&] { return Domain(text); })
      .draw(kEnoughForEachSquare, selector.dtype, selector.device, random);
}

std::map<std::size_t, double> times_on(std::size_t shape, const FittedTree& fitted) {
  std::map<std::size_t, double> times_us;
  for (std::size_t choice = 0; choice < fitted.sources.size(); ++choice) {
    if (const Cell& cell = fitted.sources[choice]->cells[shape]; cell.is_timed()) times_us[choice] = cell.time_us;
  }
  return times_us;
}

std::size_t untimed_shapes(const CandidateTable& table) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < table.shapes.size(); ++i) count += table.shapes[i].count > 0 && table.best_us[i] == 0;
  return count;
}

void count_attempts(const Timings& timings, const TimingTable& cells, Assessment& assessment) {
  for (const Attempt& attempt : timings.attempts) {
    ++assessment.statuses[timings.configs[attempt.config].family][attempt.status];
  }
  for (std::size_t config = 0; config < cells.config_count(); ++config) {
    const std::string& name = cells.config(config).text;
    if (const auto bytes = cells.private_bytes(config)) assessment.private_bytes[name] = *bytes;
    if (const auto fault = cells.fault_of(config)) assessment.faults[name] = *fault;
    for (const auto& entry : cells.trusted_cells(config)) {
      if (entry.second.is_confirmed) assessment.spreads.push_back(std::expm1(entry.second.spread));
    }
  }
  std::ranges::sort(assessment.spreads);
}

}  // namespace

std::optional<Assessment> assess(const TunedTree& selector, const Timings& timings) {
  const TimingTable cells(timings);
  const CandidateTable table(cells);
  std::list<Candidate> stand_ins;
  const FittedTree fitted = placed_in(table, selector.tree, cells, stand_ins);
  std::vector<std::size_t> scored = table.called_shapes();
  const std::size_t tuned = scored.size();
  const std::size_t unscored = std::erase_if(scored, [&](std::size_t shape) {
    const Candidate* choice = fitted.choice_for(table.shapes[shape].problem);
    return choice->cells[shape].state == Cell::State::unmeasured &&
           std::ranges::none_of(choice->cells, &Cell::is_timed);
  });
  if (scored.empty()) return std::nullopt;
  std::erase_if(scored, [&](std::size_t shape) {
    return table.timed_on(shape) < 2 && fitted.choice_for(table.shapes[shape].problem)->cells[shape].is_timed();
  });
  const std::vector<const Candidate*> chosen = fitted.choices_for(table, scored);
  const std::vector<double> shares = shares_of_best(table, scored, chosen);

  Assessment assessment{.ranges = timings.ranges,
                        .of_domain = drawn_for_maps(selector, table.shapes),
                        .unscored = unscored,
                        .untimed = untimed_shapes(table),
                        .tuned = tuned,
                        .is_fitted_on_these = digest_of(table) == selector.evidence.digest,
                        .verdict = with_audit(verdict_on(timings, table), selector.evidence.audit),
                        .gain = gain_over_baseline(table, fitted)};
  if (!scored.empty()) {
    assessment.score = score_of(table, scored, chosen);
    assessment.single_score =
        score_of(table, scored, fit_tree(table, table.timed_shapes(), {1, 1}).choices_for(table, scored));
  }
  if (const Family* baseline = timings.baseline()) assessment.baseline = baseline->title;
  std::size_t next = 0;
  for (const std::size_t shape : table.timed_shapes()) {
    const Problem& problem = table.shapes[shape].problem;
    const std::size_t choice = selector.tree.select(problem);
    const Cell& baseline = table.baseline[shape];
    assessment.shapes.push_back({table.shapes[shape], choice,
                                 cells.cell(selector.tree.choices[choice].config.text, problem),
                                 table.winner(shape)->choice.config, table.winner(shape)->cells[shape].time_us,
                                 baseline.is_timed() ? std::optional(baseline.time_us) : std::nullopt});
    if (next < scored.size() && scored[next] == shape) assessment.shapes.back().share = shares[next++];
    assessment.shapes.back().times_us = times_on(shape, fitted);
  }
  for (const std::size_t size : {1U, 2U, 4U, 8U, 16U, 24U}) {
    if (size > std::max<std::size_t>(2 * selector.tree.choices.size(), 16)) break;
    if (table.scored_shapes().empty() || size / 2 >= table.candidates.size()) break;
    assessment.sizes.push_back(score_of_size(table, size, selector.evidence.max_packings));
  }
  count_attempts(timings, cells, assessment);
  return assessment;
}

}  // namespace gemmsmith
