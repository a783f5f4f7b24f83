#include "heuristics/fit/packings.hpp"

#include <algorithm>

#include "heuristics/fit/estimate.hpp"
#include "heuristics/fit/portfolio.hpp"
#include "heuristics/fit/shortlist.hpp"

namespace gemmsmith {

Packings best_packings(const CandidateTable& table, std::vector<std::size_t> shapes, std::size_t count,
                       Objective objective) {
  std::erase_if(shapes, [&](std::size_t shape) { return !table.shapes[shape].problem.rhs_constant; });
  if (shapes.empty()) return {};
  const std::vector<const Candidate*> eligible = well_measured(table, shapes);
  Samples samples = estimate_losses(table, shapes, eligible);
  weigh_for(objective, table, shapes, samples);
  const Samples costs = with_losses_for(objective, samples);

  std::map<std::string, std::vector<std::size_t>> members;
  for (std::size_t i = 0; i < eligible.size(); ++i) members[eligible[i]->packing].push_back(i);
  std::vector<std::string> names;
  std::vector<bool> serves_all;
  Matrix losses(shapes.size(), members.size());
  for (const auto& [name, columns] : members) {
    for (std::size_t row = 0; row < shapes.size(); ++row) {
      const auto loss_of = [&](std::size_t column) { return costs.losses[row][column]; };
      losses[row][names.size()] = loss_of(std::ranges::min(columns, {}, loss_of));
    }
    names.push_back(name);
    serves_all.push_back(
        std::ranges::any_of(columns, [&](std::size_t i) { return eligible[i]->choice.is_always_legal(); }));
  }
  Packings best;
  for (const std::size_t column : choose_portfolio(losses, costs.weights, serves_all, count, 0)) {
    best.insert(names[column]);
  }
  return best;
}

CandidateTable with_packings(CandidateTable table, const Packings& packings) {
  const Expression rhs_changes = Expression::apply(Op::logical_not, {Expression::variable("rhs_constant")});
  for (Candidate& candidate : table.candidates) {
    if (packings.empty() || packings.contains(candidate.packing)) continue;
    candidate.choice.guard = both(rhs_changes, candidate.choice.guard);
    for (std::size_t shape = 0; shape < table.shapes.size(); ++shape) {
      if (table.shapes[shape].problem.rhs_constant) candidate.cells[shape] = {Cell::State::illegal};
    }
  }
  for (std::size_t shape = 0; shape < table.shapes.size(); ++shape) {
    const Candidate* winner = table.winner(shape);
    table.best_us[shape] = winner != nullptr ? winner->cells[shape].ranked_us : 0;
  }
  return table;
}

}  // namespace gemmsmith
