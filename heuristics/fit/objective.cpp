#include "heuristics/fit/objective.hpp"

#include <algorithm>
#include <cmath>

namespace gemmsmith {

void weigh_for(Objective objective, const CandidateTable& table, const std::vector<std::size_t>& shapes,
               Samples& samples) {
  if (objective == Objective::ratio) return;
  double total = 0;
  for (std::size_t row = 0; row < shapes.size(); ++row) total += samples.weights[row] *= table.best_us[shapes[row]];
  for (double& weight : samples.weights) weight *= static_cast<double>(shapes.size()) / total;
}

Samples with_losses_for(Objective objective, Samples samples) {
  for (std::size_t row = 0; objective == Objective::time && row < samples.size(); ++row) {
    for (float& loss : samples.losses[row]) loss = loss < kFailure ? std::min(std::expm1(loss), kFailure / 2) : loss;
  }
  return samples;
}

}  // namespace gemmsmith
