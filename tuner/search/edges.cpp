#include "tuner/search/edges.hpp"

#include <algorithm>

#include "kernels/spec/variables.hpp"

namespace gemmsmith {

std::vector<Problem> edge_problems(const Kernel& kernel, const Problem& tuned) {
  // The same few for all kernels, so that a worker keeps their data. The second is for kernels that take few rows.
  constexpr std::array<std::int64_t, 2> kMultiples{192, 48};
  const Expression guard = kernel.guard();
  const std::set<std::string> compiled = kernel.compiled_sizes();
  std::vector<Problem> problems;
  for (const std::int64_t offset : {-1, 0, 1}) {
    Problem problem = tuned;
    const auto takes = [&](std::int64_t Problem::*size, std::int64_t value) {
      Problem changed = problem;
      changed.*size = value;
      if (guard.holds(problem_scope(changed))) problem = changed;
      return problem == changed;
    };
    if (!compiled.contains("b")) takes(&Problem::b, std::min<std::int64_t>(tuned.b, 2));
    for (const auto& [name, size] : {std::pair("m", &Problem::m), {"n", &Problem::n}, {"k", &Problem::k}}) {
      if (compiled.contains(name)) continue;
      for (const std::int64_t value : {kMultiples[0] + offset, kMultiples[1] + offset, kMultiples[0], kMultiples[1]}) {
        if (takes(size, value)) break;
      }
    }
    if (problem != tuned && std::ranges::count(problems, problem) == 0) problems.push_back(problem);
  }
  return problems;
}

}  // namespace gemmsmith
