#include "heuristics/table/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "heuristics/table/nearby.hpp"

namespace gemmsmith {
namespace {

constexpr std::size_t kNeighbours = 48;
constexpr float kFar = 12;        // a distance at which a shape tells nothing about another
constexpr float kUnknown = 0.7F;  // the penalty for a guess from that far: twice as slow

struct Known {
  std::uint32_t column;
  float value;  ///< the logarithm of the time, less the row's level
};

/// Rows are shapes and columns are candidates. A row's level is what a typical candidate would take on it. That has to
/// be estimated too, since a row may hold only fast candidates or only slow ones.
class Estimator {
 public:
  Estimator(std::vector<std::vector<Known>> rows, std::size_t columns, const std::vector<Problem>& problems)
      : rows_(std::move(rows)), typical_(columns) {
    // A single time says nothing about how candidates compare.
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      if (rows_[row].size() > 1) informative_.push_back(row);
    }
    const std::vector<ShapeEmbedding> embeddings = embeddings_of(problems);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      near_.push_back(nearest(embeddings, row, informative_, kNeighbours));
    }

    for (int turn = 0; turn < 8; ++turn) {
      for (std::size_t row = 0; row < rows_.size(); ++row) level(row, typical_);
      update_typical();
    }
  }

  /// Relative to the row's level.
  void fill(std::size_t row, std::span<float> values) const {
    if (rows_[row].size() < values.size()) guess(row, values);
    for (const auto& [column, value] : rows_[row]) values[column] = value;
  }

  /// `filled` has the result of `fill` for every row.
  void flatten_spikes(std::size_t row, const Matrix& filled, std::span<float> values) const {
    constexpr std::size_t kSimilarShapes = 5;
    constexpr float kVerySimilar = 0.5F;
    constexpr float kTolerance = 0.1F;
    if (rows_[row].size() < 3 || near_[row].size() < kSimilarShapes ||
        near_[row][kSimilarShapes - 1].distance > kVerySimilar) {
      return;
    }
    std::vector<float> least(values.size(), std::numeric_limits<float>::max());
    std::vector<float> most(values.size(), std::numeric_limits<float>::lowest());
    for (const Neighbour& neighbour : std::span(near_[row]).first(kSimilarShapes)) {
      const auto theirs = filled[neighbour.index];
      std::vector<float> gaps;
      for (const auto& [column, value] : rows_[row]) gaps.push_back(value - theirs[column]);
      const auto middle = gaps.begin() + std::ssize(gaps) / 2;
      std::nth_element(gaps.begin(), middle, gaps.end());
      for (std::size_t i = 0; i < values.size(); ++i) {
        least[i] = std::min(least[i], theirs[i] + *middle);
        most[i] = std::max(most[i], theirs[i] + *middle);
      }
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      const float margin = kTolerance + most[i] - least[i];
      if (values[i] > most[i] + margin || values[i] < least[i] - margin) {
        values[i] = std::clamp(values[i], least[i], most[i]);
      }
    }
  }

 private:
  void level(std::size_t row, const std::vector<float>& expected) {
    float excess = 0;
    for (const auto& [column, value] : rows_[row]) excess += value - expected[column];
    for (Known& known : rows_[row]) known.value -= excess / static_cast<float>(rows_[row].size());
  }

  void update_typical() {
    std::vector<float> counts(typical_.size());
    std::ranges::fill(typical_, 0);
    for (const std::size_t row : informative_) {
      for (const auto& [column, value] : rows_[row]) typical_[column] += (value - typical_[column]) / ++counts[column];
    }
  }

  /// Neighbours count for more the nearer they are, and the better they agree with what is known of the row.
  void guess(std::size_t row, std::span<float> values) const {
    std::vector<float> own(values.size(), NAN);
    for (const auto& [column, value] : rows_[row]) own[column] = value;

    const auto weight_at = [](float distance) { return std::pow(distance + 0.5F, -4.0F); };
    std::vector<float> weights(values.size(), weight_at(kFar));
    std::vector<float> gaps(values.size(), kFar);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = weights[i] * typical_[i];

    for (const auto& [distance, other] : near_[row]) {
      float shared = 0;
      float sum = 0;
      float squares = 0;
      for (const auto& [column, value] : rows_[other]) {
        if (std::isnan(own[column])) continue;
        ++shared;
        sum += own[column] - value;
        squares += (own[column] - value) * (own[column] - value);
      }
      const float offset = shared > 0 ? sum / shared : 0;
      // With few cells in common, agreement is not taken on trust.
      const float spread = std::sqrt((std::max(squares - sum * offset, 0.0F) + 0.01F) / std::max(shared, 0.25F));
      const float gap = distance + 10 * spread;  // 10% of disagreement is as bad as a doubled size
      const float weight = weight_at(gap);
      for (const auto& [column, value] : rows_[other]) {
        values[column] += weight * (value + offset);
        weights[column] += weight;
        gaps[column] = std::min(gaps[column], gap);
      }
    }
    // The more of a row is known, the less likely it is that something else is much faster than all of that.
    const auto known = static_cast<float>(rows_[row].size());
    const float floor = known > 0 ? std::ranges::min(rows_[row], {}, &Known::value).value - 3 / known : -kFailure;
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = std::max(values[i] / weights[i], floor) + kUnknown * (gaps[i] / kFar) * (gaps[i] / kFar);
    }
  }

  std::vector<std::vector<Known>> rows_;
  std::vector<std::size_t> informative_;
  std::vector<std::vector<Neighbour>> near_;  ///< by row
  std::vector<float> typical_;                ///< by column
};

std::vector<std::vector<Known>> known_cells(const std::vector<std::size_t>& shapes,
                                            const std::vector<const Candidate*>& candidates) {
  std::vector<std::vector<Known>> rows(shapes.size());
  for (std::uint32_t column = 0; column < candidates.size(); ++column) {
    for (std::size_t row = 0; row < shapes.size(); ++row) {
      const Cell& cell = candidates[column]->cells[shapes[row]];
      if (cell.is_timed()) rows[row].push_back({column, static_cast<float>(std::log(cell.time_us))});
    }
  }
  return rows;
}

}  // namespace

Samples estimate_losses(const TimingTable& table, const std::vector<std::size_t>& shapes,
                        const std::vector<const Candidate*>& candidates) {
  Samples samples{{}, table.weights_of(shapes), Matrix(shapes.size(), candidates.size())};
  for (const std::size_t shape : shapes) samples.problems.push_back(table.shapes[shape].problem);
  const Estimator estimator(known_cells(shapes, candidates), candidates.size(), samples.problems);
  for (std::size_t row = 0; row < shapes.size(); ++row) estimator.fill(row, samples.losses[row]);

  const Matrix filled = samples.losses;
  for (std::size_t row = 0; row < shapes.size(); ++row) {
    const std::span<float> losses = samples.losses[row];
    estimator.flatten_spikes(row, filled, losses);
    for (std::size_t i = 0; i < losses.size(); ++i) {
      const Cell& cell = candidates[i]->cells[shapes[row]];
      if (cell.is_confirmed) losses[i] = filled[row][i];
      if (cell.state == Cell::State::failed || cell.state == Cell::State::illegal) losses[i] = kFailure;
    }
    const float best = std::min(std::ranges::min(losses), kFailure / 2);
    for (float& loss : losses) loss = loss < kFailure ? loss - best : loss;
  }
  return samples;
}

}  // namespace gemmsmith
