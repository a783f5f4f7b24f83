#include "tuner/search/edges.hpp"

#include <algorithm>

#include "core/epilogue.hpp"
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

/// Changes a problem only in ways that keep it legal, and that the same build serves.
class Resizer {
 public:
  explicit Resizer(const Kernel& kernel) : guard_(kernel.guard()), compiled_(kernel.compiled_sizes()) {}

  /// To the first of `values` that will do, if any.
  void resize(Problem& problem, const char* name, std::int64_t Problem::*size,
              const std::vector<std::int64_t>& values) const {
    if (compiled_.contains(name)) return;
    Problem changed = problem;
    const auto is_legal = [&](std::int64_t value) {
      changed.*size = value;
      return guard_.holds(problem_scope(changed));
    };
    if (std::ranges::any_of(values, is_legal)) problem = changed;
  }

  void resize(Problem& problem, const std::vector<std::int64_t>& m, const std::vector<std::int64_t>& n,
              const std::vector<std::int64_t>& k) const {
    resize(problem, "m", &Problem::m, m);
    resize(problem, "n", &Problem::n, n);
    resize(problem, "k", &Problem::k, k);
  }

 private:
  Expression guard_;
  std::set<std::string> compiled_;
};

/// The size itself, and then the next multiples of ever larger powers of two.
std::vector<std::int64_t> sizes_from(std::int64_t size) {
  std::vector<std::int64_t> sizes;
  for (std::int64_t step = 1; step <= 256; step *= 2) sizes.push_back((size + step - 1) / step * step);
  return sizes;
}

/// The stages and temporaries that some problems have and others lack.
class Paths {
 public:
  explicit Paths(const Kernel& kernel) {
    for (const Stage* stage : kernel.stages()) add(stage->when.substitute(kernel.scope()));
    for (const Temporary& temporary : kernel.family().temporaries) {
      const Expression width = temporary.width.substitute(kernel.scope());
      if (has_condition(width)) add(width);
    }
  }

  [[nodiscard]] bool are_all_taken() const { return untaken_.empty(); }

  /// Returns whether the problem takes a path that none before it did.
  bool take(const Problem& problem) {
    Scope scope = problem_scope(problem);
    scope.merge(layout_scope(problem, Layout::dense(problem)));
    return std::erase_if(untaken_, [&](const auto& path) { return path.first.holds(scope) == path.second; }) > 0;
  }

 private:
  /// Sizes are positive, so a width without one is never zero.
  static bool has_condition(const Expression& width) {
    return width.text().find_first_of("?<>=!") != std::string::npos;
  }

  void add(const Expression& condition) {
    if (!condition.constant()) untaken_.insert(untaken_.end(), {{condition, true}, {condition, false}});
  }

  std::vector<std::pair<Expression, bool>> untaken_;
};

/// Long sums with few outputs split K, and many outputs keep it whole. The ragged and the small come first.
void add_other_paths(const Resizer& resizer, Paths& paths, std::vector<Problem>& problems) {
  constexpr std::int64_t kMostOperations = std::int64_t{1} << 31;
  const Problem first = problems.front();
  for (const std::int64_t k : {1031, 23, 4099, 16411}) {
    for (const std::int64_t m : {47, 7, 1, 1031, 4099}) {
      for (const std::int64_t n : {47, 7, 1, 1031, 4099}) {
        if (paths.are_all_taken()) return;
        if (m * n * k > kMostOperations) continue;
        Problem problem = first;
        resizer.resize(problem, sizes_from(m), sizes_from(n), sizes_from(k));
        if (paths.take(problem)) problems.push_back(problem);
      }
    }
  }
}

Problem with_other_epilogue(Problem problem) {
  if (has_epilogue(problem)) return without_epilogue(problem);
  problem.bias = problem.residual = true;
  problem.activation = Activation::gelu;
  problem.float_output = is_quantized(problem.dtype);
  return problem;
}

}  // namespace

std::vector<Problem> edge_problems(const Kernel& kernel, const Problem& tuned) {
  const Resizer resizer(kernel);
  Paths paths(kernel);
  std::vector<Problem> problems;
  for (const std::int64_t side : {-1, 0, 1}) {
    Problem problem = tuned;
    const std::vector<std::int64_t> sizes = sizes_towards(side);
    resizer.resize(problem, "b", &Problem::b, {std::min<std::int64_t>(tuned.b, 2)});
    resizer.resize(problem, sizes, sizes, sizes);
    paths.take(problem);
    if (std::ranges::count(problems, problem) == 0) problems.push_back(problem);
  }
  add_other_paths(resizer, paths, problems);
  return problems;
}

std::vector<Problem> variants_of(const Kernel& kernel, const Problem& tuned) {
  const Expression guard = kernel.guard();
  const auto is_legal = [&](const Problem& problem) { return guard.holds(problem_scope(problem)); };
  Problem other = tuned;
  other.rhs_constant = !tuned.rhs_constant;
  if (!is_legal(other)) other = tuned;
  Resizer(kernel).resize(other, "b", &Problem::b, {2});

  std::vector<Problem> variants;
  for (const auto& [flips_a, flips_b] : {std::pair(false, false), {true, true}, {false, true}, {true, false}}) {
    Problem variant = other;
    variant.trans_a = tuned.trans_a != flips_a;
    variant.trans_b = tuned.trans_b != flips_b;
    // The selector serves any epilogue. Only a variant that needs a build of its own anyway gets another.
    if (flips_a && flips_b && kernel.family().library.empty()) variant = with_other_epilogue(variant);
    if (is_legal(variant)) variants.push_back(variant);
  }
  return variants;
}

}  // namespace gemmsmith
