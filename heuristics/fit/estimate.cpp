#include "heuristics/fit/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "heuristics/constants.hpp"
#include "heuristics/fit/nearby.hpp"

namespace gemmsmith {
namespace {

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
      near_.push_back(nearest(embeddings, row, informative_, kFit.neighbours));
    }

    for (int turn = 0; turn < kFit.levelling_turns; ++turn) {
      for (std::size_t row = 0; row < rows_.size(); ++row) level(row, typical_);
      update_typical();
    }
  }

  /// Relative to the row's level.
  void fill(std::size_t row, std::span<float> values) const {
    if (rows_[row].size() < values.size()) estimate(row, values);
    for (const auto& [column, value] : rows_[row]) values[column] = value;
  }

  /// `filled` has the result of `fill` for every row.
  void flatten_spikes(std::size_t row, const Matrix& filled, std::span<float> values) const {
    if (rows_[row].size() < kFit.least_compared || near_[row].size() < kFit.similar_shapes ||
        near_[row][kFit.similar_shapes - 1].distance > kFit.spike_distance) {
      return;
    }
    std::vector<float> least(values.size(), std::numeric_limits<float>::max());
    std::vector<float> most(values.size(), std::numeric_limits<float>::lowest());
    for (const Neighbour& neighbour : std::span(near_[row]).first(kFit.similar_shapes)) {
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
      const float margin = kFit.spike_tolerance + most[i] - least[i];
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
  void estimate(std::size_t row, std::span<float> values) const {
    std::vector<float> own(values.size(), NAN);
    for (const auto& [column, value] : rows_[row]) own[column] = value;

    const auto weight_at = [](float distance) {
      return std::pow(distance + kFit.distance_offset, kFit.distance_exponent);
    };
    std::vector<float> weights(values.size(), weight_at(kFit.far_distance));
    std::vector<float> gaps(values.size(), kFit.far_distance);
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

      const float spread = std::sqrt((std::max(squares - sum * offset, 0.0F) + kFit.prior_disagreement) /
                                     std::max(shared, kFit.least_shared_cells));
      const float gap = distance + kFit.disagreement_distance * spread;
      const float weight = weight_at(gap);
      for (const auto& [column, value] : rows_[other]) {
        values[column] += weight * (value + offset);
        weights[column] += weight;
        gaps[column] = std::min(gaps[column], gap);
      }
    }

    const auto known = static_cast<float>(rows_[row].size());
    const float floor =
        known > 0 ? std::ranges::min(rows_[row], {}, &Known::value).value - kFit.most_lead / known : -kFailure;
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = std::max(values[i] / weights[i], floor) +
                  kFit.far_penalty * (gaps[i] / kFit.far_distance) * (gaps[i] / kFit.far_distance);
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
      if (cell.is_timed()) rows[row].push_back({column, static_cast<float>(std::log(cell.ranked_us))});
    }
  }
  return rows;
}

}  // namespace

Samples estimate_losses(const CandidateTable& table, const std::vector<std::size_t>& shapes,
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
      if ((cell.state == Cell::State::failed && !cell.is_unsupported) || cell.state == Cell::State::illegal) {
        losses[i] = kFailure;
      }
    }
    make_relative(losses);
  }
  return samples;
}

}  // namespace gemmsmith
