#include "tests/helpers/made_up_device.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "core/range.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/search.hpp"

namespace gemmsmith::testing {

std::size_t run_search(SearchState& state, std::size_t budget, const MadeUpDevice& measure, std::uint64_t seed,
                       const std::vector<Shape>& ranges, const std::optional<Domain>& domain) {
  const bool is_live = !state.is_listed();
  Search search(state, {.seed = seed,
                        .ranges = ranges,
                        .fit = {.max_packings = usual_packings(ranges)},
                        .abilities = {is_live, is_live},
                        .domain = domain});
  for (std::size_t done = 0;;) {
    const Batch batch = search.next(static_cast<double>(done) / static_cast<double>(budget));
    if (batch.trials.empty()) return done;
    for (const Trial& trial : batch.trials) {
      const std::size_t comparison = trial.configs.size() > 1 ? state.new_comparison() : 0;
      for (const std::size_t config : trial.configs) {
        if (trial.variant) state.pass_check(config, *trial.variant);
        if (trial.variant || state.is_ruled_out(config)) continue;
        const Outcome outcome = measure(state.config(config), state.problem(trial.shape));
        state.record(attempt_from(outcome, trial.shape, config, comparison));
        if (++done == budget) return done;
      }
    }
  }
}

Family numbered_family(int configs) {
  std::vector<int> values(to_size(configs));
  std::iota(values.begin(), values.end(), 0);
  return toy_family(fmt::format(R"({{"x": {{"values": [{}]}}}})", fmt::join(values, ",")), "",
                    R"({"X": "x", "TRANS_B": "trans_b"})");
}

}  // namespace gemmsmith::testing
