#include "tuner/search/side_by_side.hpp"

#include <algorithm>
#include <cmath>

namespace gemmsmith {
namespace {

/// The most that a measurement on the shape has lain above the fastest sample of its configuration.
double swing_on(const SearchState& state, std::size_t shape) {
  double swing = 1;
  for (const Attempt& attempt : state.table().times_on(shape)) {
    const Standing standing = state.table().standing(attempt.config, shape);
    for (const auto& [comparison, fastest_us] : standing.compared_us) {
      swing = std::max(swing, attempt.time_us / fastest_us);
    }
  }
  return swing;
}

bool is_decided(const Standing& rival, const Standing& leader, double swing, std::size_t most_meetings) {
  std::vector<double> gaps;
  for (const auto& [comparison, fastest_us] : rival.compared_us) {
    if (leader.compared_us.contains(comparison)) {
      gaps.push_back(std::log(fastest_us / leader.compared_us.at(comparison)));
    }
  }
  if (gaps.size() >= most_meetings) return true;
  const auto count = static_cast<double>(gaps.size());
  // The further the shape's times have swung, the more often a rival may have been unlucky in a row.
  if (count < 2 + std::floor(std::log2(swing))) return rival.ranked_us > kSearch.close * swing * leader.ranked_us;
  double mean = 0;
  double squares = 0;
  for (const double gap : gaps) mean += gap / count;
  for (const double gap : gaps) squares += (gap - mean) * (gap - mean);
  const double students_t = 2 + 8 / std::pow(count - 1, 1.5);  // about that of a 95% interval
  const double margin = students_t * std::sqrt(squares / (count - 1) / count);
  return margin < std::max(mean, kSearch.negligible);
}

/// The leader and its rivals; nothing if it has none.
std::vector<std::size_t> rivals_on(const SearchState& state, std::size_t shape, const Rivalry& rivalry) {
  std::vector<std::size_t> others = state.ranking(shape);
  std::map<std::size_t, Standing> standings;
  for (const std::size_t config : others) standings.emplace(config, state.table().standing(config, shape));
  const auto standing = [&](std::size_t config) -> const Standing& { return standings.at(config); };
  const auto is_compared = [&](std::size_t config) { return !standing(config).compared_us.empty(); };
  // The best that has been compared takes part, since it links this comparison to the earlier ones.
  auto first = std::ranges::find_if(others, is_compared);
  if (first == others.end() && state.alone_since_comparison(shape) > 0) first = others.begin();
  if (first == others.end() || state.is_expected(*first, shape)) return {};
  std::vector<std::size_t> members{*first};
  const Standing& leader = standing(*first);
  others.erase(first);
  std::ranges::stable_sort(others, {}, [&](std::size_t config) { return standing(config).hoped_us; });

  const double swing = swing_on(state, shape);
  const double reach_us = rivalry.is_thorough ? kSearch.hopeless * leader.ranked_us + kSearch.longest_stall_us
                                              : kSearch.close * leader.ranked_us;
  for (std::size_t place = 0; place < others.size() && members.size() < kSearch.side_by_side; ++place) {
    const Standing& rival = standing(others[place]);
    const bool matters = rivalry.is_thorough || place + 1 < kSearch.side_by_side || rivalry.is_favoured(others[place]);
    if (!matters || rival.hoped_us > reach_us) continue;
    if (rival.compared_us.empty() || !is_decided(rival, leader, swing, rivalry.most_meetings)) {
      members.push_back(others[place]);
    }
  }
  // If the device has slowed down, no newcomer seems close, and only the leader's time can show why.
  const auto newcomer = std::ranges::find_if_not(others, is_compared);
  if (members.size() == 1 && state.alone_since_comparison(shape) >= kSearch.most_alone && newcomer != others.end()) {
    members.push_back(*newcomer);
  }
  return members.size() > 1 ? members : std::vector<std::size_t>();
}

}  // namespace

Trials side_by_side(const SearchState& state, std::span<const std::size_t> shapes, std::size_t quota,
                    const Rivalry& rivalry) {
  if (quota == 0) return {};
  std::vector<std::pair<double, std::size_t>> order;
  for (const std::size_t shape : shapes) {
    const std::vector<Attempt> times = state.table().times_on(shape);
    if (state.is_closed(shape) || times.size() < 2) continue;
    const auto alone = static_cast<double>(std::ranges::count(times, 0U, &Attempt::comparison));
    order.emplace_back(static_cast<double>(times.size()) / alone, shape);
  }
  std::ranges::stable_sort(order, {}, [](const auto& entry) { return entry.first; });
  Trials trials;
  for (auto entry = order.begin(); entry != order.end() && trials.size() < quota; ++entry) {
    if (auto members = rivals_on(state, entry->second, rivalry); !members.empty()) {
      trials.push_back({entry->second, members});
    }
  }
  return trials;
}

}  // namespace gemmsmith
