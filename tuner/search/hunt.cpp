#include "tuner/search/hunt.hpp"

#include <algorithm>
#include <numeric>

#include "core/variables.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {

Hunt::Hunt(SearchState& state, std::optional<Domain> domain, std::uint64_t seed)
    : state_(state), domain_(std::move(domain)), random_(~seed) {  // an audit with the same seed must draw other shapes
  for (std::size_t place = 0; domain_ && place < state.shape_count(); ++place) {
    const Shape& shape = state.timings().shapes[place];
    if (shape.count == 0 && shape.label == drawn_from(domain_->text(), shape.problem).label) shapes_.push_back(place);
  }
}

std::vector<std::size_t> Hunt::draw(std::size_t count, const std::optional<Formulas>& formulas) {
  if (!domain_ || shapes_.size() >= kSearch.most_drawn) return {};
  const Timings& timings = state_.timings();
  const std::vector<Problem> known = problems_of(timings.shapes);
  const auto may_run = [&](const Problem& problem) {
    const Scope scope = problem_scope(problem);
    return std::ranges::any_of(timings.families, [&](const auto& entry) {
      return entry.second.is_tunable() &&
             !family_unsupported_reason(entry.second, timings.device, timings.dtype, scope);
    });
  };
  const std::vector<Problem> drawn = domain_->draw(formulas ? count * kSearch.draws_for_each : count, timings.dtype,
                                                   timings.device, random_, {known.begin(), known.end()}, may_run);
  std::vector<std::size_t> order(drawn.size());
  std::iota(order.begin(), order.end(), 0);
  if (formulas) {
    std::vector<double> doubts;
    for (const Problem& problem : drawn) doubts.push_back(formulas->doubt(problem));
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return doubts[i]; });
  }
  order.resize(std::min(order.size(), count));
  for (std::size_t& place : order) place = shapes_.emplace_back(state_.add(drawn_from(domain_->text(), drawn[place])));
  return order;
}

}  // namespace gemmsmith
