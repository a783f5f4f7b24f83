// Runs the search in this process, against a function that stands for the device.
#pragma once

#include <functional>

#include "tuner/search/state.hpp"
#include "workloads/domain.hpp"

namespace gemmsmith::testing {

using MadeUpDevice = std::function<Outcome(const Config&, const Problem&)>;

/// Returns the number of measurements. The checks of finalists all pass.
std::size_t run_search(SearchState& state, std::size_t budget, const MadeUpDevice& measure, std::uint64_t seed = 1,
                       const std::vector<Shape>& ranges = {}, const std::optional<Domain>& domain = {});

/// "toy x=0" and up.
Family numbered_family(int configs);

}  // namespace gemmsmith::testing
