#include "tuner/search/edges.hpp"

#include <algorithm>

#include "core/variables.hpp"

namespace gemmsmith {
namespace {

/// In the order of preference. They are the same few for most kernels, so that a worker keeps their data.
std::vector<std::int64_t> sizes_towards(std::int64_t side) {
  constexpr std::array<std::int64_t, 2> kMultiples{192, 48};  // the second is for kernels that take few rows
  std::vector<std::int64_t> sizes;
  // Under a rule such as n % 4 == 0, 188 still leaves a work-group partly filled, and 192 would not.
  for (const std::int64_t multiple : kMultiples) {
    for (std::int64_t distance = 1; distance <= multiple / 3; ++distance) sizes.push_back(multiple + side * distance);
  }
  sizes.insert(sizes.end(), kMultiples.begin(), kMultiples.end());
  return sizes;
}

}  // namespace

std::vector<Problem> edge_problems(const Kernel& kernel, const Problem& tuned) {
  const Expression guard = kernel.guard();
  const std::set<std::string> compiled = kernel.compiled_sizes();
  std::vector<Problem> problems;
  for (const std::int64_t side : {-1, 0, 1}) {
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
      for (const std::int64_t value : sizes_towards(side)) {
        if (takes(size, value)) break;
      }
    }
    if (problem != tuned && std::ranges::count(problems, problem) == 0) problems.push_back(problem);
  }
  return problems;
}

}  // namespace gemmsmith
