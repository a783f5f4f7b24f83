#include "heuristics/table/standings.hpp"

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

std::map<std::size_t, Standing> standings_of(const std::vector<Attempt>& attempts) {
  std::map<std::size_t, std::vector<double>> observed;
  for (const Attempt& attempt : attempts) observed[attempt.config].push_back(attempt.time_us);
  std::map<std::size_t, Standing> standings;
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
  double leader_us = std::numeric_limits<double>::infinity();
  for (const auto& [config, record] : records) {
    Standing& standing = standings.at(config);
    leader_us = std::min(leader_us, standing.ranked_us = standing.hoped_us = record.ranked_us());
  }

  auto next = paces.begin();
  double before = 1;
  for (const Attempt& attempt : attempts) {
    if (next != paces.end() && next->first == &attempt) before = next++->second;
    if (records.contains(attempt.config)) continue;
    const double after = next != paces.end() ? next->second : before;
    Standing& standing = standings.at(attempt.config);
    // Only a lasting slowdown is allowed for, and that never puts it ahead of those that were compared.
    standing.ranked_us = std::max(standing.time_us / std::min(before, after), std::min(standing.time_us, leader_us));
    standing.hoped_us = standing.time_us / std::max(before, after);
  }
  return standings;
}

}  // namespace gemmsmith
