#include "report/noise.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace gemmsmith {
namespace {

using TimesByCell = std::map<std::pair<std::size_t, std::size_t>, std::vector<double>>;

TimesByCell times_by_cell(const Timings& timings) {
  TimesByCell times;
  for (const Attempt& attempt : timings.attempts) {
    if (attempt.status == Status::ok) times[{attempt.shape, attempt.config}].push_back(attempt.time_us);
  }
  return times;
}

}  // namespace

Timings undisturbed(Timings timings) {
  const TimesByCell times = times_by_cell(timings);
  for (Attempt& attempt : timings.attempts) {
    if (attempt.status == Status::ok) attempt.time_us = std::ranges::min(times.at({attempt.shape, attempt.config}));
  }
  return timings;
}

double swing_of(const Timings& timings) {
  std::vector<double> moves;
  for (const auto& [cell, times] : times_by_cell(timings)) {
    if (times.size() > 1) moves.push_back(std::log(std::ranges::max(times) / std::ranges::min(times)));
  }

  std::ranges::sort(moves);
  return moves.empty() ? 0 : moves[moves.size() * 19 / 20];
}

/// Rousseeuw and Croux's Qn: the lower quartile of all distances.
double scatter_of(const std::vector<double>& values) {
  constexpr std::size_t kFewest = 4;
  constexpr std::size_t kMost = 500;
  constexpr double kToDeviation = 2.22;
  if (values.size() < kFewest) return 0;
  const std::size_t step = values.size() / kMost + 1;
  std::vector<double> distances;
  for (std::size_t i = 0; i < values.size(); i += step) {
    for (std::size_t j = 0; j < i; j += step) distances.push_back(std::abs(values[i] - values[j]));
  }
  std::ranges::sort(distances);
  return kToDeviation * distances[distances.size() / 4];
}

bool Threshold::is_passed(double log_ratio, std::size_t looks, std::size_t pairs) const {
  constexpr std::size_t kMostIndependent = 9;  // a change in a device's speed lasts for many measurements
  // The more figures one looks at, the further chance takes one of them.
  const double deviations = 2.5 + std::sqrt(2 * std::log(static_cast<double>(looks)));
  const double by_chance = deviations * noise / std::sqrt(static_cast<double>(std::min(pairs, kMostIndependent)));
  const double by_bad_moments = pairs < kMostIndependent ? swing + noise : 0;
  // Only half, so that a driver that slows everything alike still shows.
  const double by_machine = log_ratio * control > 0 ? std::abs(control) / 2 : 0;
  return std::abs(log_ratio) > std::max({std::log1p(tolerance), by_chance, by_bad_moments, by_machine});
}

}  // namespace gemmsmith
