#include "heuristics/fit/candidates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/bounds.hpp"
#include "core/variables.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/verified_builds.hpp"
#include "heuristics/fit/verified_problems.hpp"
#include "kernels/packing.hpp"

namespace gemmsmith {
namespace {

std::vector<Cell> dense(const SparseCells& sparse, std::size_t shape_count) {
  std::vector<Cell> cells(shape_count);
  for (const auto& [shape, cell] : sparse) cells[shape] = cell;
  return cells;
}

std::vector<std::size_t> all_configs(const TimingTable& table) {
  std::vector<std::size_t> configs(table.config_count());
  std::iota(configs.begin(), configs.end(), 0);
  return configs;
}

/// A night of tuning tries 100,000 configurations, most on one shape, and a table of them all would fill the memory.
/// So this takes those that least often came near to winning out of `configs`, and returns them.
std::vector<std::size_t> set_aside(const TimingTable& table, std::vector<std::size_t>& configs) {
  const std::size_t room =
      std::max(kFit.most_cells / std::max<std::size_t>(table.shape_count(), 1), kFit.enough_configs);
  if (configs.size() <= room) return {};
  std::vector<double> merit(table.config_count());
  for (std::size_t shape = 0; shape < table.shape_count(); ++shape) {
    double place = 0;
    for (const auto& [time_us, config] : table.ranking(shape)) merit[config] += std::pow(++place, -2);
  }
  std::ranges::stable_sort(configs, std::greater(), [&](std::size_t config) { return merit[config]; });
  const auto first_aside = std::partition(configs.begin() + static_cast<std::ptrdiff_t>(room), configs.end(),
                                          [&](std::size_t config) { return table.is_baseline(config); });
  std::vector<std::size_t> aside(first_aside, configs.end());
  configs.erase(first_aside, configs.end());
  std::ranges::sort(configs);
  return aside;
}

/// Those of the timed builds, as far as a selector and its format can test them.
std::vector<Expression> guards_of(const Kernel& kernel, const std::vector<Shape>& shapes,
                                  const std::vector<Cell>& cells, const std::vector<Scope>& scopes,
                                  const CandidateTable::Narrowing& narrow) {
  std::int64_t batches = 1;
  for (std::size_t shape = 0; shape < cells.size(); ++shape) {
    if (cells[shape].is_timed()) batches = std::max(batches, shapes[shape].problem.b);
  }
  std::vector<Expression> guards;
  for (const Expression& whole : guards_of_timed_builds(kernel, shapes, cells, scopes)) {
    auto guard = made_safe(whole);
    if (guard && narrow) guard = narrow(*guard, batches);
    if (guard) guards.push_back(*guard);
  }
  return guards;
}

/// Lowers each shape's best time to that of the configuration.
void lower_to_times(std::vector<double>& best_us, const TimingTable& table, std::size_t config) {
  for (const auto& [shape, cell] : table.trusted_cells(config)) {
    if (cell.is_timed()) best_us[shape] = std::min(best_us[shape], cell.ranked_us);
  }
}

}  // namespace

CandidateTable::CandidateTable(const TimingTable& table, const Narrowing& narrow)
    : CandidateTable(table, all_configs(table), narrow) {}

CandidateTable::CandidateTable(const TimingTable& table, std::vector<std::size_t> configs, const Narrowing& narrow)
    : is_of_cpu(table.timings().device.is_cpu()),
      shapes(table.timings().shapes),
      best_us(shapes.size()),
      worst_us(shapes.size()),
      baseline(shapes.size()) {
  const Timings& timings = table.timings();
  std::vector<Scope> scopes;
  for (const Shape& shape : shapes) scopes.push_back(problem_scope(shape.problem));
  for (std::size_t config = 0; config < table.config_count(); ++config) {
    if (table.has_failed(config)) ever_failed.insert(table.config(config).text);
  }
  const std::vector<std::size_t> aside = set_aside(table, configs);

  for (const std::size_t index : configs) {
    if (table.trusted_cells(index).empty()) continue;
    const Config& config = table.config(index);
    const std::vector<Cell> cells = dense(table.trusted_cells(index), shapes.size());
    if (table.is_baseline(index)) {
      if (&timings.families.at(config.family) == timings.baseline()) baseline = cells;
      continue;
    }
    const Kernel kernel = table.kernel(config);
    const auto checked = timings.checked.find(config.text);
    const Expression verified = verified_problems(
        shapes, cells, checked != timings.checked.end() ? checked->second : TransposeSet(), kernel.guard());
    const bool is_held =
        !timings.checked.empty() && kernel.family().revision != kImportedRevision && verified.constant() != 1;
    for (const Expression& guard : guards_of(kernel, shapes, cells, scopes, narrow)) {
      Candidate candidate{index, KernelChoice::of(kernel), cells, packing_of(kernel), verified};
      if (const auto cut = kernel.cut()) candidate.work = Work::of(*cut, timings.device, timings.dtype);
      candidate.choice.guard = is_held ? both(guard, verified) : guard;
      add(std::move(candidate), scopes);
    }
  }
  // Scores stay relative to the best that was measured.
  for (const std::size_t config : aside) lower_to_times(best_us, table, config);
}

void CandidateTable::add(Candidate candidate, const std::vector<Scope>& scopes) {
  const Expression& guard = candidate.choice.guard;
  for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
    Cell& cell = candidate.cells[shape];
    if (guard.constant() != 1 && !guard.holds(scopes[shape])) cell = {Cell::State::illegal};
    if (!cell.is_timed()) continue;
    best_us[shape] = best_us[shape] == 0 ? cell.ranked_us : std::min(best_us[shape], cell.ranked_us);
    worst_us[shape] = std::max(worst_us[shape], cell.ranked_us);
  }
  candidates.push_back(std::move(candidate));
}

std::vector<std::size_t> CandidateTable::timed_shapes() const {
  std::vector<std::size_t> timed;
  for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
    if (best_us[shape] > 0) timed.push_back(shape);
  }
  return timed;
}

std::vector<std::size_t> CandidateTable::called_shapes() const {
  std::vector<std::size_t> called = timed_shapes();
  std::erase_if(called, [&](std::size_t shape) { return shapes[shape].count == 0; });
  return called.empty() ? timed_shapes() : called;
}

std::vector<std::size_t> CandidateTable::scored_shapes() const {
  std::vector<std::size_t> scored = called_shapes();
  std::erase_if(scored, [&](std::size_t shape) { return timed_on(shape) < 2; });
  return scored;
}

std::vector<double> CandidateTable::weights_of(const std::vector<std::size_t>& some) const {
  double calls = 0;
  double added = 0;
  for (const std::size_t shape : some) {
    calls += static_cast<double>(shapes[shape].count);
    added += shapes[shape].count == 0 ? 1 : 0;
  }
  const double each_added = calls > 0 ? calls / std::max(added, static_cast<double>(some.size()) - added) : 1;
  const double scale = static_cast<double>(some.size()) / (calls + added * each_added);
  std::vector<double> weights;
  for (const std::size_t shape : some) {
    weights.push_back(scale * (shapes[shape].count > 0 ? static_cast<double>(shapes[shape].count) : each_added));
  }
  return weights;
}

double CandidateTable::noise_of(const std::vector<std::size_t>& some) const {
  double total = 0;
  double repeated = 0;
  for (const Candidate& candidate : candidates) {
    for (const std::size_t shape : some) {
      total += std::min(candidate.cells[shape].spread, kFit.largest_spread);
      repeated += candidate.cells[shape].is_confirmed ? 1 : 0;
    }
  }
  return repeated >= kFit.least_repeats ? total / repeated : 0;
}

const Candidate* CandidateTable::winner(std::size_t shape) const {
  const Candidate* fastest = nullptr;
  for (const Candidate& candidate : candidates) {
    const Cell& cell = candidate.cells[shape];
    if (cell.is_timed() && (fastest == nullptr || cell.ranked_us < fastest->cells[shape].ranked_us)) {
      fastest = &candidate;
    }
  }
  return fastest;
}

const Candidate* CandidateTable::find(const KernelChoice& choice) const {
  const Candidate* found = nullptr;
  for (const Candidate& candidate : candidates) {
    if (candidate.choice.config.text != choice.config.text) continue;
    if (found == nullptr || candidate.choice.guard.text() == choice.guard.text()) found = &candidate;
  }
  return found;
}

std::size_t CandidateTable::timed_on(std::size_t shape) const {
  return to_size(
      std::ranges::count_if(candidates, [&](const Candidate& each) { return each.cells[shape].is_timed(); }));
}

}  // namespace gemmsmith
