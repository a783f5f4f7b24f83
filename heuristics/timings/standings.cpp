#include "heuristics/timings/standings.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>

#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

using SideBySide = std::span<const Attempt>;

std::vector<SideBySide> comparisons_in(const std::vector<Attempt>& attempts) {
  std::vector<SideBySide> comparisons;
  for (auto first = attempts.begin(); first != attempts.end();) {
    const auto end =
        std::find_if(first, attempts.end(), [&](auto& each) { return each.comparison != first->comparison; });
    if (first->comparison != 0 && end - first > 1) comparisons.emplace_back(first, end);
    first = end;
  }
  return comparisons;
}

/// What the comparisons so far say of one configuration.
struct Record {
  double fastest_us = std::numeric_limits<double>::infinity();
  std::vector<double> at_best_pace_us;

  /// The upper median, so that one comparison in which only the others were disturbed is outvoted by the next.
  [[nodiscard]] double ranked_us() const {
    std::vector<double> sorted = at_best_pace_us;
    std::ranges::sort(sorted);
    return std::min(fastest_us, sorted[sorted.size() / 2]);
  }
};

/// How much slower the device was than at its best: the least that a member was. The first comparison goes by the
/// member that had the best time alone.
double pace_of(SideBySide comparison, const std::map<std::size_t, Record>& records,
               const std::map<std::size_t, std::vector<double>>& observed) {
  std::vector<double> paces;
  for (const Attempt& member : comparison) {
    if (records.contains(member.config)) paces.push_back(member.fastest_us / records.at(member.config).ranked_us());
  }
  const auto first_us = [&](const Attempt& member) { return observed.at(member.config).front(); };
  const Attempt& leader = *std::ranges::min_element(comparison, {}, first_us);
  return std::max(paces.empty() ? leader.fastest_us / first_us(leader) : std::ranges::min(paces), 1.0);
}

}  // namespace

/// Only a lasting slowdown is allowed for, and that never puts it ahead of those that were compared.
Standing Standings::of_lone(double time_us, double pace_before, double pace_after) const {
  return {time_us, std::max(time_us / std::min(pace_before, pace_after), std::min(time_us, leader_us)),
          time_us / std::max(pace_before, pace_after)};
}

Standings standings_of(const std::vector<Attempt>& attempts) {
  std::map<std::size_t, std::vector<double>> observed;
  for (const Attempt& attempt : attempts) observed[attempt.config].push_back(attempt.time_us);
  Standings result;
  std::map<std::size_t, Standing>& standings = result.by_config;
  for (const auto& [config, times] : observed) {
    const double time_us = median(times);
    standings[config] = {time_us, time_us, time_us};
  }

  std::map<std::size_t, Record> records;
  std::vector<std::pair<const Attempt*, double>> paces;  // with the start of each comparison
  for (const SideBySide comparison : comparisons_in(attempts)) {
    const double pace = paces.emplace_back(comparison.data(), pace_of(comparison, records, observed)).second;
    for (const Attempt& member : comparison) {
      Record& record = records[member.config];
      record.fastest_us = std::min<double>({record.fastest_us, member.fastest_us, observed.at(member.config).front()});
      record.at_best_pace_us.push_back(member.fastest_us / pace);
      standings.at(member.config).compared_us[member.comparison] = member.fastest_us;
    }
  }
  for (const auto& [config, record] : records) {
    Standing& standing = standings.at(config);
    result.leader_us = std::min(result.leader_us, standing.ranked_us = standing.hoped_us = record.ranked_us());
  }

  auto next = paces.begin();
  for (const Attempt& attempt : attempts) {
    if (next != paces.end() && next->first == &attempt) result.pace = next++->second;
    if (records.contains(attempt.config)) continue;
    Standing& standing = standings.at(attempt.config);
    standing = result.of_lone(standing.time_us, result.pace, next != paces.end() ? next->second : result.pace);
  }
  return result;
}

}  // namespace gemmsmith
