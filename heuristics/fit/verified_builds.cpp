#include "heuristics/fit/verified_builds.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "core/bounds.hpp"
#include "core/variables.hpp"

namespace gemmsmith {
namespace {

/// The value of each of some defines.
using Build = std::vector<std::int64_t>;

Expression has_value(const Expression& define, std::int64_t value) {
  if (!is_condition(define.op())) return Expression::apply(Op::equal, {define, Expression(value)});
  return value != 0 ? define : Expression::apply(Op::logical_not, {define});
}

/// Values of the first define that go with the same builds of the rest share a test, and need none if they are all.
Expression is_among(std::span<const Expression> defines, const std::set<Build>& builds) {
  if (defines.empty()) return Expression(1);
  std::map<std::int64_t, std::set<Build>> rest_by_value;
  for (const Build& build : builds) rest_by_value[build.front()].emplace(build.begin() + 1, build.end());
  std::map<std::set<Build>, std::vector<Expression>> tests_by_rest;
  for (const auto& [value, rest] : rest_by_value) tests_by_rest[rest].push_back(has_value(defines.front(), value));
  const auto [least, most] = value_range(defines.front()).value();
  std::vector<Expression> cases;
  for (const auto& [rest, tests] : tests_by_rest) {
    const Expression others = is_among(defines.subspan(1), rest);
    cases.push_back(std::ssize(tests) > most - least ? others : both(either(tests), others));
  }
  return either(cases);
}

}  // namespace

std::vector<Expression> guards_of_timed_builds(const Kernel& kernel, const std::vector<Shape>& shapes,
                                               const std::vector<Cell>& cells, const std::vector<Scope>& scopes) {
  constexpr std::size_t kMostTests = 256;  // or a guard would pass the limit on an expression's size
  const std::set<std::string> compiled = kernel.compiled_sizes();
  std::vector<Expression> remainders = kernel.size_defines();
  std::erase_if(remainders, [&](const Expression& define) {
    return std::ranges::all_of(define.names(), [&](auto& name) { return !is_size(name) || compiled.contains(name); });
  });
  std::map<Scope, std::set<Build>> builds;
  for (const bool is_called : {true, false}) {
    for (std::size_t shape = 0; shape < cells.size(); ++shape) {
      // No application asks for the very size of a drawn shape.
      const bool is_wanted = compiled.empty() || origin_of(shapes[shape]) != Origin::domain;
      if (!cells[shape].is_timed() || !is_wanted || (shapes[shape].count > 0) != is_called) continue;
      Scope sizes;
      for (const std::string& name : compiled) sizes[name] = scopes[shape].at(name);
      Build build;
      for (const Expression& define : remainders) build.push_back(define.evaluate(scopes[shape]).value_or(0));
      if (builds[sizes].size() * build.size() < kMostTests) builds[sizes].insert(build);
    }
  }
  std::vector<Expression> guards;
  for (const auto& [sizes, timed] : builds) {
    Expression pinned(1);
    for (const auto& [name, value] : sizes) pinned = both(pinned, has_value(Expression::variable(name), value));
    guards.push_back(both(both(pinned, kernel.guard().substitute(sizes)), is_among(remainders, timed)));
  }
  return guards;
}

}  // namespace gemmsmith
