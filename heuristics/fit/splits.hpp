// Finds the test that best divides a set of samples. Values are sorted into bins once, so a search is one pass.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "heuristics/fit/features.hpp"
#include "heuristics/fit/samples.hpp"

namespace gemmsmith {

using Members = std::span<const std::size_t>;

struct Split {
  std::size_t feature = 0;
  std::size_t bin = 0;  ///< the last for which the test holds
};

class Splitter {
 public:
  /// `features` must outlive it.
  Splitter(const std::vector<Problem>& problems, const std::vector<Feature>& features);

  [[nodiscard]] bool holds(const Split& split, std::size_t sample) const {
    return columns_[split.feature].bins[sample] <= split.bin;
  }
  [[nodiscard]] Expression test(const Split& split) const;
  /// From 0 for `m <= 1024` to about 1 for a long test with an odd threshold.
  [[nodiscard]] double complexity(const Split& split) const;

  /// The split with the least `cost(split, low, high)`, if that is below `to_beat`. `low` and `high` are the sums of
  /// the members' rows of `values` on its two sides.
  template <typename Cost>
  [[nodiscard]] std::optional<Split> best(Members members, const Matrix& values, double to_beat, Cost cost) const {
    std::optional<Split> found;
    const std::size_t width = values.columns();
    std::vector<double> all(width);
    for (const std::size_t member : members) add(values[member], all);
    for (std::size_t feature = 0; feature < columns_.size(); ++feature) {
      const Histogram histogram = histogram_of(members, values, feature);
      std::vector<double> low(width);
      std::vector<double> high(width);
      for (std::size_t bin = 0; bin + 1 < histogram.sums.rows(); ++bin) {
        const Split split{feature, histogram.first_bin + bin};
        // In a gap between members, only a rounder threshold can be better than the one before.
        const bool is_rounder = found && found->feature == feature && complexity(split) < complexity(*found);
        if (!histogram.is_used[bin] && !is_rounder) continue;
        add(histogram.sums[bin], low);
        for (std::size_t i = 0; i < width; ++i) high[i] = all[i] - low[i];
        if (const double penalty = cost(split, low, high); penalty < to_beat) {
          to_beat = penalty;
          found = split;
        }
      }
    }
    return found;
  }

 private:
  struct Column {
    std::vector<double> thresholds;   ///< by bin, rising
    std::vector<double> complexity;   ///< by bin
    std::vector<std::uint16_t> bins;  ///< by sample
  };
  struct Histogram {
    std::size_t first_bin;
    Matrix sums;
    std::vector<char> is_used;
  };

  static void add(std::span<const float> values, std::vector<double>& sums) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += values[i];
  }
  [[nodiscard]] Histogram histogram_of(Members members, const Matrix& values, std::size_t feature) const;

  const std::vector<Feature>& features_;
  std::vector<Column> columns_;  ///< by feature
};

}  // namespace gemmsmith
