#include "heuristics/fit/objective.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gemmsmith {

void weigh_for(Objective objective, const CandidateTable& table, const std::vector<std::size_t>& shapes,
               Samples& samples) {
  if (objective == Objective::ratio) return;
  // The added shapes keep their share of the weight, however much larger they are than the application's.
  std::array<double, 2> before{};
  std::array<double, 2> after{};
  const auto group_of = [&](std::size_t row) { return table.shapes[shapes[row]].count > 0 ? 0U : 1U; };
  for (std::size_t row = 0; row < shapes.size(); ++row) {
    before.at(group_of(row)) += samples.weights[row];
    after.at(group_of(row)) += samples.weights[row] *= table.best_us[shapes[row]];
  }
  for (std::size_t row = 0; row < shapes.size(); ++row) {
    samples.weights[row] *= before.at(group_of(row)) / after.at(group_of(row));
  }
}

Samples with_losses_for(Objective objective, Samples samples) {
  for (std::size_t row = 0; objective == Objective::time && row < samples.size(); ++row) {
    for (float& loss : samples.losses[row]) loss = loss < kFailure ? std::min(std::expm1(loss), kFailure / 2) : loss;
  }
  return samples;
}

}  // namespace gemmsmith
