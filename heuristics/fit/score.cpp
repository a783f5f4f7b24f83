#include "heuristics/fit/score.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "heuristics/constants.hpp"
#include "heuristics/fit/estimate.hpp"
#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

using Shapes = std::vector<std::size_t>;
using Candidates = std::vector<const Candidate*>;

double rounded(double value) { return std::round(value * 1e4) / 1e4; }

}  // namespace

std::vector<double> shares_of_best(const CandidateTable& table, const Shapes& shapes, const Candidates& chosen) {
  std::vector<double> shares;
  std::vector<std::size_t> unmeasured;
  std::set<const Candidate*> involved;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (chosen[i] == nullptr) {
      shares.push_back(table.best_us[shapes[i]] / table.worst_us[shapes[i]] / kFit.generic_slowdown);
      continue;
    }
    const Cell& cell = chosen[i]->cells[shapes[i]];
    shares.push_back(cell.is_timed() ? table.best_us[shapes[i]] / cell.ranked_us : kFit.failure_share);
    involved.insert(chosen[i]);
    if (cell.state != Cell::State::unmeasured) continue;
    unmeasured.push_back(i);
    involved.insert(table.winner(shapes[i]));
  }
  if (unmeasured.empty()) return shares;

  const Candidates columns(involved.begin(), involved.end());
  const Shapes rows = table.timed_shapes();
  const Matrix losses = estimate_losses(table, rows, columns).losses;
  for (const std::size_t i : unmeasured) {
    const auto row = losses[to_size(std::ranges::lower_bound(rows, shapes[i]) - rows.begin())];
    const auto loss_of = [&](const Candidate* candidate) {
      return row[to_size(std::ranges::lower_bound(columns, candidate) - columns.begin())];
    };
    shares[i] = std::min(std::exp(loss_of(table.winner(shapes[i])) - loss_of(chosen[i])), 1.0F);
  }
  return shares;
}

double weighted_geometric_mean(const CandidateTable& table, const Shapes& shapes, const std::vector<double>& values) {
  const std::vector<double> weights = table.weights_of(shapes);
  double log_sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) log_sum += weights[i] * std::log(values[i]);
  return rounded(std::exp(log_sum / static_cast<double>(values.size())));
}

double total_time_share(const CandidateTable& table, const Shapes& shapes, const Candidates& chosen) {
  const std::vector<double> shares = shares_of_best(table, shapes, chosen);
  const std::vector<double> weights = table.weights_of(shapes);
  double least = 0;
  double total = 0;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    least += weights[i] * table.best_us[shapes[i]];
    total += weights[i] * table.best_us[shapes[i]] / shares[i];
  }
  return rounded(least / total);
}

Score score_of(const CandidateTable& table, const Shapes& shapes, const Candidates& chosen) {
  const std::vector<double> shares = shares_of_best(table, shapes, chosen);
  return {weighted_geometric_mean(table, shapes, shares), rounded(quantile(shares, 0.05)),
          rounded(std::ranges::min(shares))};
}

}  // namespace gemmsmith
