#include "kernels/edges.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/epilogue.hpp"
#include "core/variables.hpp"

namespace gemmsmith {
namespace {

constexpr std::int64_t kMostOperations = std::int64_t{1} << 31;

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
class LegalSizes {
 public:
  explicit LegalSizes(const Kernel& kernel) : guard_(kernel.guard()), defines_(kernel.size_defines()) {}

  /// To the first of `values` that will do, if any.
  void resize(Problem& problem, std::int64_t Problem::*size, const std::vector<std::int64_t>& values) const {
    const Scope before = problem_scope(problem);
    Problem changed = problem;
    const auto is_legal = [&](std::int64_t value) {
      changed.*size = value;
      const Scope after = problem_scope(changed);
      const auto stays = [&](const Expression& define) { return define.evaluate(after) == define.evaluate(before); };
      return guard_.holds(after) && std::ranges::all_of(defines_, stays);
    };
    if (std::ranges::any_of(values, is_legal)) problem = changed;
  }

  void resize(Problem& problem, const std::vector<std::int64_t>& m, const std::vector<std::int64_t>& n,
              const std::vector<std::int64_t>& k) const {
    resize(problem, &Problem::m, m);
    resize(problem, &Problem::n, n);
    resize(problem, &Problem::k, k);
  }

 private:
  Expression guard_;
  std::vector<Expression> defines_;
};

/// The size itself, and then the next multiples of ever larger powers of two.
std::vector<std::int64_t> sizes_from(std::int64_t size) {
  std::vector<std::int64_t> sizes;
  for (std::int64_t step = 1; step <= 256; step *= 2) sizes.push_back((size + step - 1) / step * step);
  return sizes;
}

/// Conditions on a problem, each with the value that some checked problem has yet to give it.
class Paths {
 public:
  /// The stages and temporaries that some problems have and others lack.
  static Paths of_plans(const Kernel& kernel) {
    Paths paths;
    for (const Stage* stage : kernel.stages()) paths.add_both_sides(stage->when.substitute(kernel.scope()));
    for (const Temporary& temporary : kernel.family().temporaries) {
      const Expression width = temporary.width.substitute(kernel.scope());
      if (has_condition(width)) paths.add_both_sides(width);
    }
    return paths;
  }

  /// Those that the manifest lists, and a second work-group wherever m, n or k can ask for one.
  static Paths of_code(const Kernel& kernel) {
    Paths paths;
    const auto add = [&](const Expression& given) {
      const Expression condition = given.substitute(kernel.scope());
      const std::set<std::string> names = condition.names();
      if (names.contains("m") || names.contains("n") || names.contains("k")) {
        paths.untaken_.emplace_back(condition, true);
      }
    };
    std::ranges::for_each(kernel.family().paths, add);
    for (const Stage* stage : kernel.stages()) {
      for (std::size_t axis = 0; stage->local && axis < stage->global.size(); ++axis) {
        add(Expression::apply(Op::greater, {stage->global[axis], (*stage->local)[axis]}));
      }
    }
    return paths;
  }

  [[nodiscard]] bool are_all_taken() const { return untaken_.empty(); }

  /// Returns whether the problem takes a path that none before it did.
  bool take(const Problem& problem) {
    Scope scope = problem_scope(problem);
    scope.merge(layout_scope(problem, Layout::dense(problem)));
    return std::erase_if(untaken_, [&](const auto& path) { return path.first.holds(scope) == path.second; }) > 0;
  }

 private:
  /// Sizes are positive, so a width without a condition is never zero.
  static bool has_condition(const Expression& width) {
    return std::ranges::any_of(width.ops(), [](Op op) { return is_condition(op) || op == Op::choose; });
  }

  void add_both_sides(const Expression& condition) {
    if (!condition.constant()) untaken_.insert(untaken_.end(), {{condition, true}, {condition, false}});
  }

  std::vector<std::pair<Expression, bool>> untaken_;
};

/// Long sums with few outputs split K, and many outputs keep it whole. The ragged and the small come first.
void add_other_paths(const LegalSizes& legal_sizes, Paths& paths, std::vector<Problem>& problems) {
  const Problem first = problems.front();
  for (const std::int64_t k : {1031, 23, 4099, 16411}) {
    for (const std::int64_t m : {47, 7, 1, 1031, 4099}) {
      for (const std::int64_t n : {47, 7, 1, 1031, 4099}) {
        if (paths.are_all_taken()) return;
        if (m * n * k > kMostOperations) continue;
        Problem problem = first;
        legal_sizes.resize(problem, sizes_from(m), sizes_from(n), sizes_from(k));
        if (paths.take(problem)) problems.push_back(problem);
      }
    }
  }
}

/// m, n and k as primes and as the next multiples of 16, with the fewest operations first.
std::vector<Extent> sizes_by_cost() {
  constexpr std::array<std::int64_t, 7> kPrimes{23, 71, 263, 1031, 4099, 16411, 65537};
  const auto aligned = [](std::int64_t size) { return (size + 15) / 16 * 16; };
  std::vector<Extent> all;
  for (const std::int64_t m : kPrimes) {
    for (const std::int64_t n : kPrimes) {
      for (const std::int64_t k : kPrimes) {
        if (m * n * k <= kMostOperations) all.insert(all.end(), {{m, n, k}, {aligned(m), aligned(n), aligned(k)}});
      }
    }
  }
  std::ranges::stable_sort(all, {}, [](const Extent& sizes) { return sizes[0] * sizes[1] * sizes[2]; });
  return all;
}

}  // namespace

Problem with_other_epilogue(Problem problem, const Family& family) {
  if (has_epilogue(problem)) return without_epilogue(problem);
  problem.bias = problem.residual = true;
  // With a gate, an epilogue of the family's own making would not run.
  problem.gate = std::ranges::any_of(family.stages, [](const Stage& stage) { return stage.takes(Operand::gate); });
  problem.activation = Activation::gelu;
  problem.float_output = is_quantized(problem.dtype);
  return problem;
}

std::vector<Problem> edge_problems(const Kernel& kernel, const Problem& tuned) {
  const LegalSizes legal_sizes(kernel);
  Paths paths = Paths::of_plans(kernel);
  std::vector<Problem> problems;
  for (const std::int64_t side : {-1, 0, 1}) {
    Problem problem = tuned;
    const std::vector<std::int64_t> sizes = sizes_towards(side);
    legal_sizes.resize(problem, &Problem::b, {std::min<std::int64_t>(tuned.b, 2)});
    legal_sizes.resize(problem, sizes, sizes, sizes);
    paths.take(problem);
    if (std::ranges::count(problems, problem) == 0) problems.push_back(problem);
  }
  if (Problem brief = problems.back(); tuned.dtype == DataType::f32) {
    legal_sizes.resize(brief, &Problem::k, {4, 8});
    if (paths.take(brief); brief != problems.back()) problems.insert(problems.begin() + 1, brief);
  }
  add_other_paths(legal_sizes, paths, problems);
  return problems;
}

std::vector<Problem> thorough_problems(const Kernel& kernel, const Problem& like) {
  const LegalSizes legal_sizes(kernel);
  Paths paths = Paths::of_code(kernel);
  std::vector<Problem> problems = edge_problems(kernel, like);
  // A library may have another build for batches.
  if (kernel.family().library.empty()) legal_sizes.resize(problems.front(), &Problem::b, {2});
  for (const Problem& problem : problems) paths.take(problem);
  for (const auto& [m, n, k] : sizes_by_cost()) {
    if (paths.are_all_taken()) break;
    Problem problem = problems.back();
    legal_sizes.resize(problem, sizes_from(m), sizes_from(n), sizes_from(k));
    if (paths.take(problem)) problems.push_back(problem);
  }
  const Expression guard = kernel.guard();
  std::erase_if(problems, [&](const Problem& problem) { return !guard.holds(problem_scope(problem)); });
  return problems;
}

std::string checks_key(const Kernel& kernel, const Problem& like) {
  return fmt::format("{} {} {} {} {} {}", kernel.family().revision, kernel.config().text, kernel.build_key(like),
                     like.trans_a, like.trans_b, like.rhs_constant);
}

std::vector<Problem> variants_of(const Kernel& kernel, const Problem& tuned) {
  const Expression guard = kernel.guard();
  const auto is_legal = [&](const Problem& problem) { return guard.holds(problem_scope(problem)); };
  Problem other = tuned;
  other.rhs_constant = !tuned.rhs_constant;
  if (!is_legal(other)) other = tuned;
  LegalSizes(kernel).resize(other, &Problem::b, {2});

  std::vector<Problem> variants;
  for (const auto& [flips_a, flips_b] : {std::pair(false, false), {true, true}, {false, true}, {true, false}}) {
    Problem variant = other;
    variant.trans_a = tuned.trans_a != flips_a;
    variant.trans_b = tuned.trans_b != flips_b;
    // The selector serves any epilogue. Only a variant that needs a build of its own anyway gets another.
    if (flips_a && flips_b && kernel.family().library.empty()) variant = with_other_epilogue(variant, kernel.family());
    if (is_legal(variant)) variants.push_back(variant);
  }
  return variants;
}

}  // namespace gemmsmith
