#include "heuristics/timings/winners.hpp"

#include "core/variables.hpp"
#include "heuristics/timings/table.hpp"

namespace gemmsmith {

std::map<Problem, std::vector<Winner>> winners_on(const std::string& device_name, const std::vector<Timings>& all,
                                                  std::size_t most) {
  std::map<Problem, std::vector<Winner>> winners;
  for (const Timings& timings : all) {
    if (timings.device.name != device_name) continue;
    const TimingTable table(timings);
    for (std::size_t shape = 0; shape < table.shape_count(); ++shape) {
      const Problem& problem = table.problem(shape);
      const Ranking& ranking = table.ranking(shape);
      for (const auto& [ranked_us, config] : ranking) {
        const Kernel kernel = table.kernel(table.config(config));
        if (!kernel.guard().holds(problem_scope(problem))) continue;
        winners[problem].push_back({KernelChoice::of(kernel), table.cell(config, shape).time_us, ranking.size()});
        if (winners[problem].size() >= most) break;
      }
    }
  }
  return winners;
}

}  // namespace gemmsmith
