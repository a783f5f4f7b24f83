#include "tuner/search/lengths.hpp"

#include <algorithm>
#include <cmath>

#include "core/range.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {

std::vector<Shape> lengths_between(const std::vector<Shape>& ranges, const std::vector<Shape>& own, std::size_t count) {
  const std::vector<Problem> problems = problems_of(own);
  std::set<Problem> taken(problems.begin(), problems.end());
  std::vector<Shape> between;
  // Each round halves the steps, so any first few lie evenly.
  for (std::size_t steps = 2; steps <= kSearch.nearby_tries * count; steps *= 2) {
    for (std::size_t step = 1; step < steps; step += 2) {
      for (const Shape& shape : ranges) {
        const Range range = range_of(shape);
        const double octave = std::lerp(std::log2(range.shortest), std::log2(range.longest()),
                                        static_cast<double>(step) / static_cast<double>(steps));
        const Problem problem = range.at(std::llround(std::exp2(octave)));
        if (taken.insert(problem).second) between.push_back({problem, 0});
        if (between.size() == count) return between;
      }
    }
  }
  return between;
}

Bisection::Bisection(const SearchState& state, const std::vector<Shape>& ranges) : state_(state) {
  for (const Shape& row : ranges) {
    const Range range = range_of(row);
    std::vector<std::size_t>& members = shapes_.emplace_back();
    for (std::size_t shape = 0; shape < state.shape_count(); ++shape) {
      if (range.contains(state.problem(shape))) members.push_back(shape);
    }
    std::ranges::sort(members, {}, [&](std::size_t shape) { return state.problem(shape); });
  }
}

bool Bisection::suits(std::size_t config, std::size_t shape) const {
  const std::optional<double> time_us = state_.ranked_us(config, shape);
  return time_us && *time_us <= kSearch.as_good * state_.best_us(shape).value();
}

std::vector<std::size_t> Bisection::next_shapes() const {
  std::vector<std::size_t> middles;
  for (const std::vector<std::size_t>& members : shapes_) {
    std::optional<std::size_t> before;
    for (std::size_t place = 0; place < members.size(); ++place) {
      const std::vector<std::size_t> ranking = state_.ranking(members[place], 2);
      if (ranking.size() < 2) continue;
      if (before && place > *before + 1 && !suits(ranking.front(), members[*before]) &&
          !suits(state_.ranking(members[*before], 1).front(), members[place])) {
        middles.push_back(members[(*before + place) / 2]);
      }
      before = place;
    }
  }
  return middles;
}

}  // namespace gemmsmith
