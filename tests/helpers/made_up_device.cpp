#include "tests/helpers/made_up_device.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "core/range.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/search/search.hpp"

namespace gemmsmith::testing {

std::size_t run_search(TuningHistory& history, std::size_t budget, const MadeUpDevice& measure, std::uint64_t seed,
                       const std::vector<Shape>& ranges) {
  const auto own = std::ranges::count_if(history.timings().shapes, [](const Shape& shape) { return shape.count > 0; });
  Search search(history, to_size(own), seed, 6, ranges, {.max_packings = usual_packings(ranges)});
  for (std::size_t done = 0;;) {
    const Batch batch = search.next(static_cast<double>(done) / static_cast<double>(budget));
    if (batch.trials.empty()) return done;
    for (const Trial& trial : batch.trials) {
      const std::size_t comparison = trial.configs.size() > 1 ? history.new_comparison() : 0;
      for (const std::size_t config : trial.configs) {
        if (trial.variant) history.pass_check(config, *trial.variant);
        if (trial.variant || history.is_ruled_out(config)) continue;
        const Outcome outcome = measure(history.config(config), history.problem(trial.shape));
        history.record(attempt_from(outcome, trial.shape, config, comparison));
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
