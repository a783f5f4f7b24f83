#include "heuristics/fit/teacher.hpp"

#include <algorithm>
#include <cmath>

#include "heuristics/constants.hpp"
#include "heuristics/fit/features.hpp"
#include "heuristics/fit/forest.hpp"
#include "heuristics/fit/grow.hpp"
#include "heuristics/fit/nearby.hpp"

namespace gemmsmith {
namespace {

/// On the measured shapes, choosing among the members that have a time.
double loss_of(const Formulas& formulas, const std::vector<std::size_t>& shapes, const Shortlist& shortlist) {
  const Samples& samples = shortlist.samples;
  Matrix predicted = formulas.losses(samples.problems);
  double loss = 0;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    for (std::size_t i = 0; i < predicted.columns(); ++i) {
      if (!shortlist.members[i]->cells[shapes[row]].is_timed()) predicted[row][i] = kFailure;
    }
    const auto chosen = std::ranges::min_element(predicted[row]);
    if (*chosen == kFailure) continue;
    loss += samples.losses[row][to_size(chosen - predicted[row].begin())] - std::ranges::min(samples.losses[row]);
  }
  return loss;
}

/// Of a plain tree that has too few leaves to learn the samples by heart.
double loss_of_thresholds(Samples samples) {
  std::ranges::fill(samples.weights, 1);
  const auto leaves = static_cast<std::size_t>(std::sqrt(samples.size()));
  const GrownTree tree = grow_tree(samples, Splitter(samples.problems, all_features()), nullptr, leaves, 0);
  std::vector<std::size_t> choices;
  tree.root.for_each_leaf([&](const Leaf& leaf) { choices.push_back(leaf.contenders.front()); });
  double loss = 0;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    loss += samples.losses[row][choices[tree.leaf_of[row]]] - std::ranges::min(samples.losses[row]);
  }
  return loss;
}

/// Returns the new problems, which have no losses yet.
std::span<Problem> add_problems(Samples& samples, const std::vector<double>& kept, std::size_t count, double octaves,
                                Random& random) {
  const std::size_t each = count / kept.size() + 1;
  const ShapeSampler sampler(samples.problems);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    for (std::size_t turn = 0; turn < each; ++turn) {
      samples.problems.push_back(sampler.draw(i, octaves, random));
      samples.weights.push_back((samples.weights[i] - kept[i]) / static_cast<double>(each));
    }
    samples.weights[i] = kept[i];
  }
  return std::span(samples.problems).subspan(kept.size());
}

}  // namespace

bool may_have_formulas(const CandidateTable& table, const std::vector<std::size_t>& shapes) {
  return shapes.size() >= kFit.least_rows &&
         std::ranges::any_of(table.candidates, [](const Candidate& each) { return each.work.has_value(); });
}

std::optional<Formulas> trusted_formulas(const CandidateTable& table, const std::vector<std::size_t>& shapes,
                                         const Shortlist& shortlist) {
  if (!may_have_formulas(table, shapes) || shortlist.members.size() < 2) return std::nullopt;
  Formulas formulas(table, shapes, shortlist);
  // A sawtooth looks like noise to similar shapes, but only on a sawtooth are formulas far ahead of thresholds.
  const double allowance = mere_noise(shortlist.samples, shapes.size()) ? 1 / kFit.trust : kFit.trust;
  if (loss_of(formulas, shapes, shortlist) >= allowance * loss_of_thresholds(shortlist.samples)) return std::nullopt;
  return formulas;
}

void add_predicted_neighbours(Samples& samples, const std::vector<double>& kept, const Formulas& formulas,
                              std::size_t count) {
  Random random(1);
  add_problems(samples, kept, count, kFit.formula_octaves, random);
  samples.predicted = formulas.losses(samples.problems);
  for (std::size_t i = kept.size(); i < samples.size(); ++i) {
    std::ranges::copy(samples.predicted[i], samples.losses.add_row().begin());
  }
}

/// The forest learns squared speeds and not losses: how slow a hopeless choice is does not matter.
void add_learnt_neighbours(Samples& samples, const std::vector<double>& kept) {
  Matrix speeds = samples.losses;
  for (std::size_t i = 0; i < speeds.rows(); ++i) {
    for (float& value : speeds[i]) value = std::exp(-2 * value);
  }
  Random random(1);
  const std::size_t trees = std::clamp(kFit.forest_rows / samples.size(), kFit.trees / 10, kFit.trees);
  const Forest forest(learnable_features(samples.problems), speeds, trees, random, kRemainderFeatures);
  const std::span made_up = add_problems(samples, kept, kFit.synthetic_shapes, kFit.synthetic_octaves, random);
  speeds = forest.predict(feature_matrix({made_up.begin(), made_up.end()}));
  for (std::size_t i = 0; i < speeds.rows(); ++i) {
    constexpr float kSlowest = 1e-6F;  // a failure has no speed at all
    std::ranges::transform(speeds[i], samples.losses.add_row().begin(),
                           [&](float speed) { return -std::log(std::max(speed, kSlowest)) / 2; });
  }
}

}  // namespace gemmsmith
