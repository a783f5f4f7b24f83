// Draws fresh shapes from a domain, and keeps those whose predicted winner is least sure of its time.
#pragma once

#include <optional>
#include <vector>

#include "heuristics/fit/formulas.hpp"
#include "tuner/search/state.hpp"
#include "workloads/domain.hpp"

namespace gemmsmith {

class Hunt {
 public:
  /// Without a domain it draws nothing.
  Hunt(SearchState& state, std::optional<Domain> domain, std::uint64_t seed);

  [[nodiscard]] bool has_domain() const { return domain_.has_value(); }
  /// Those that have been drawn from it, by this run or an earlier one.
  [[nodiscard]] const std::vector<std::size_t>& shapes() const { return shapes_; }

  /// Adds at most `count` shapes to the state, and returns them. Without formulas, it takes them as they come.
  std::vector<std::size_t> draw(std::size_t count, const std::optional<Formulas>& formulas = {});

 private:
  SearchState& state_;
  std::optional<Domain> domain_;
  Random random_;
  std::vector<std::size_t> shapes_;
};

}  // namespace gemmsmith
