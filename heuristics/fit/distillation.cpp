#include "heuristics/fit/distillation.hpp"

#include <algorithm>
#include <cmath>

#include "heuristics/constants.hpp"
#include "heuristics/fit/features.hpp"
#include "heuristics/fit/forest.hpp"
#include "heuristics/fit/nearby.hpp"

namespace gemmsmith {
namespace {

/// The forest learns squared speeds and not losses: how slow a hopeless choice is does not matter.
Forest teacher_of(const Samples& measured, Random& random) {
  Matrix speeds = measured.losses;
  for (std::size_t i = 0; i < speeds.rows(); ++i) {
    for (float& value : speeds[i]) value = std::exp(-2 * value);
  }

  const std::size_t trees = std::clamp(kFit.forest_rows / measured.size(), kFit.least_trees, kFit.most_trees);
  return {feature_matrix(measured.problems), speeds, trees, random, kRemainderFeatures};
}

}  // namespace

void add_neighbours(Samples& samples, const std::vector<double>& kept) {
  const std::size_t each = kFit.synthetic_shapes / samples.size() + 1;
  Random random(1);
  const Forest teacher = teacher_of(samples, random);
  const ShapeSampler sampler(samples.problems);
  std::vector<Problem> synthetic;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    for (std::size_t turn = 0; turn < each; ++turn) {
      synthetic.push_back(sampler.draw(i, kFit.synthetic_octaves, random));
      samples.weights.push_back((samples.weights[i] - kept[i]) / static_cast<double>(each));
    }
    samples.weights[i] = kept[i];
  }
  samples.problems.insert(samples.problems.end(), synthetic.begin(), synthetic.end());

  const Matrix speeds = teacher.predict(feature_matrix(synthetic));
  for (std::size_t i = 0; i < speeds.rows(); ++i) {
    constexpr float kSlowest = 1e-6F;  // a failure has no speed at all
    std::ranges::transform(speeds[i], samples.losses.add_row().begin(),
                           [&](float speed) { return -std::log(std::max(speed, kSlowest)) / 2; });
  }
}

}  // namespace gemmsmith
