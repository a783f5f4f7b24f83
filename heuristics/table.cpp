#include "heuristics/table.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/spec/bounds.hpp"
#include "kernels/spec/catalog.hpp"
#include "kernels/spec/variables.hpp"

namespace gemmsmith {
namespace {

using Attempts = std::vector<const Attempt*>;

Cell timed_cell(std::vector<double> times) {
  std::ranges::sort(times);
  const std::size_t quarter = times.size() / 4;
  const double spread = std::log(times[times.size() - 1 - quarter] / times[quarter]);
  return {Cell::State::timed, times.size() > 1, static_cast<float>(spread), median(std::move(times))};
}

/// One success outweighs a timeout or a refused launch on the same shape, which a busy machine can cause.
std::vector<Cell> cells_of(Attempts attempts, std::size_t shape_count) {
  std::sort(attempts.begin(), attempts.end(), [](const Attempt* x, const Attempt* y) { return x->shape < y->shape; });
  std::vector<Cell> cells(shape_count);
  for (auto attempt = attempts.begin(); attempt != attempts.end();) {
    const std::size_t shape = (*attempt)->shape;
    std::vector<double> times;
    for (; attempt != attempts.end() && (*attempt)->shape == shape; ++attempt) {
      if ((*attempt)->status == Status::ok) times.push_back((*attempt)->time_us);
    }
    cells[shape] = times.empty() ? Cell{Cell::State::failed} : timed_cell(times);
  }
  return cells;
}

/// One guard for each build that the timed cells needed.
std::vector<Expression> guards_of(const Kernel& kernel, const std::vector<Cell>& cells,
                                  const std::vector<Scope>& scopes, const TimingTable::Narrowing& narrow) {
  const std::set<std::string> compiled = kernel.compiled_sizes();
  std::set<Scope> builds;
  std::int64_t batches = 1;
  for (std::size_t shape = 0; shape < cells.size(); ++shape) {
    if (!cells[shape].is_timed()) continue;
    Scope sizes;
    for (const std::string& name : compiled) sizes[name] = scopes[shape].at(name);
    builds.insert(sizes);
    batches = std::max(batches, scopes[shape].at("b"));
  }
  std::vector<Expression> guards;
  for (const Scope& sizes : builds) {
    Expression pinned(1);
    for (const auto& [name, value] : sizes) {
      pinned = both(pinned, Expression::apply(Op::equal, {Expression::variable(name), Expression(value)}));
    }
    auto guard = made_safe(both(pinned, kernel.guard().substitute(sizes)));
    if (guard && narrow) guard = narrow(*guard, batches);
    if (guard) guards.push_back(*guard);
  }
  return guards;
}

}  // namespace

TimingTable::TimingTable(const Timings& timings, const Narrowing& narrow)
    : shapes(timings.shapes), best_us(shapes.size()), worst_us(shapes.size()), baseline(shapes.size()) {
  std::vector<Scope> scopes;
  for (const Shape& shape : shapes) scopes.push_back(problem_scope(shape.problem));
  std::vector<Attempts> by_config(timings.configs.size());
  for (const Attempt& attempt : timings.attempts) by_config[attempt.config].push_back(&attempt);

  for (std::size_t index = 0; index < timings.configs.size(); ++index) {
    const Config& config = timings.configs[index];
    const Attempts& attempts = by_config[index];
    const std::vector<Cell> cells = cells_of(attempts, shapes.size());
    if (config.family == kBaselineFamily) {
      baseline = cells;
      continue;
    }
    if (std::any_of(attempts.begin(), attempts.end(), [](const Attempt* a) { return disqualifies(a->status); })) {
      continue;
    }

    const Kernel kernel(timings.families.at(config.family), config, timings.device, timings.dtype);
    for (const Expression& guard : guards_of(kernel, cells, scopes, narrow)) {
      Candidate& candidate = candidates.emplace_back(Candidate{index, Choice::of(kernel), cells});
      candidate.choice.guard = guard;
      for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
        Cell& cell = candidate.cells[shape];
        if (guard.constant() != 1 && !guard.holds(scopes[shape])) cell = {Cell::State::illegal};
        if (!cell.is_timed()) continue;
        best_us[shape] = best_us[shape] == 0 ? cell.time_us : std::min(best_us[shape], cell.time_us);
        worst_us[shape] = std::max(worst_us[shape], cell.time_us);
      }
    }
  }
}

std::vector<std::size_t> TimingTable::timed_shapes() const {
  std::vector<std::size_t> timed;
  for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
    if (best_us[shape] > 0) timed.push_back(shape);
  }
  return timed;
}

std::vector<double> TimingTable::weights_of(const std::vector<std::size_t>& some) const {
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

double TimingTable::noise_of(const std::vector<std::size_t>& some) const {
  constexpr double kEnough = 10;
  constexpr float kSpike = 0.3F;
  double total = 0;
  double repeated = 0;
  for (const Candidate& candidate : candidates) {
    for (const std::size_t shape : some) {
      total += std::min(candidate.cells[shape].spread, kSpike);
      repeated += candidate.cells[shape].is_confirmed ? 1 : 0;
    }
  }
  return repeated >= kEnough ? total / repeated : 0;
}

const Candidate* TimingTable::winner(std::size_t shape) const {
  const auto found = std::find_if(candidates.begin(), candidates.end(), [&](const Candidate& candidate) {
    return candidate.cells[shape].is_timed() && candidate.cells[shape].time_us == best_us[shape];
  });
  return found == candidates.end() ? nullptr : &*found;
}

std::size_t TimingTable::timed_on(std::size_t shape) const {
  return to_size(
      std::ranges::count_if(candidates, [&](const Candidate& each) { return each.cells[shape].is_timed(); }));
}

std::map<Problem, Winner> winners_on(const std::string& device_name, const std::vector<Timings>& all) {
  std::map<Problem, Winner> winners;
  for (const Timings& timings : all) {
    if (timings.device.name != device_name) continue;
    const TimingTable table(timings);
    for (const std::size_t shape : table.timed_shapes()) {
      winners.emplace(table.shapes[shape].problem,
                      Winner{table.winner(shape)->choice, table.best_us[shape], table.timed_on(shape)});
    }
  }
  return winners;
}

}  // namespace gemmsmith
