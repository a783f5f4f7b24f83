#include "codegen/cpp/cost_formula.hpp"

#include <fmt/format.h>

#include "core/expression_text.hpp"
#include "core/variables.hpp"

namespace gemmsmith {
namespace {

Expression member_of(const char* object, const Expression& expression) {
  return expression.renamed([&](const std::string& name) { return fmt::format("{}.{}", object, name); });
}

/// The weight times the count, as a statement.
std::string term_text(Femtoseconds weight, const Term& term) {
  const bool is_fixed = term.count.constant() == 1;
  return fmt::format("time += {}u{};  // {}\n", weight,
                     is_fixed ? "" : " * " + text_with_calls(member_of("w", term.count), "lesser"), term.name);
}

}  // namespace

std::string cpp_cost_helpers() {
  std::string counts;
  for (const auto& [name, value] : problem_scope({})) {
    counts += fmt::format("  Count {0} = static_cast<Count>(p.{0});\n", name);
  }
  for (const auto& [name, value] : work_in_symbols().counts) {
    counts += fmt::format("  Count {} = {};\n", name, text_with_calls(value, "lesser"));
  }
  return fmt::format(R"(
// Some leaves choose by predicted time: a sum of counts of a configuration's work, each with a weight from its timings.

using Count = std::uint64_t;
using Femtoseconds = std::uint64_t;

constexpr Count lesser(Count x, Count y) {{ return x < y ? x : y; }}
constexpr std::int64_t min_of(std::int64_t x, std::int64_t y) {{ return x < y ? x : y; }}
constexpr std::int64_t max_of(std::int64_t x, std::int64_t y) {{ return x > y ? x : y; }}
constexpr Count at_least_one(std::int64_t x) {{ return static_cast<Count>(max_of(x, 1)); }}

/// Cuts a size down so that no count overflows, and keeps its alignment.
constexpr std::int64_t counted(std::int64_t size) {{ return size > {largest} ? {largest} - {line} + size % {line} : size; }}

constexpr Problem counted(Problem p) {{
  p.m = counted(p.m);
  p.n = counted(p.n);
  p.k = counted(p.k);
  p.b = min_of(p.b, {batches});
  return p;
}}

/// How a configuration spreads a problem over a device. The first two rows are given, and the rest follows from them.
struct Work {{
  const Problem& p;
  Count element_bytes, compute_units, tile_m, tile_n, step_k, occupancy, wanted_parts;
{counts}}};

/// Keeps the last choice with the least time.
struct Fastest {{
  const Choice* choice;
  Femtoseconds time = ~Femtoseconds{{0}};

  constexpr void offer(const Choice& other, Femtoseconds other_time) {{
    choice = other_time <= time ? &other : choice;
    time = other_time <= time ? other_time : time;
  }}
}};
)",
                     fmt::arg("largest", kLargestCounted), fmt::arg("line", kCacheLineBytes),
                     fmt::arg("batches", kMostBatchesCounted), fmt::arg("counts", counts));
}

/// Most conditions are false for most problems, so branches are faster than multiplying by them.
std::string cpp_cost_function(const std::string& name, const CostFormula& formula) {
  std::vector<std::pair<std::string, std::vector<std::string>>> by_condition;
  for (std::size_t i = 0; i < kTermCount; ++i) {
    if (formula.weights[i] == 0) continue;
    const Term& term = work_in_symbols().terms[i];
    const std::string condition = both(Expression(1), member_of("w", term.condition)).text();
    if (by_condition.empty() || by_condition.back().first != condition) by_condition.push_back({condition, {}});
    by_condition.back().second.push_back(term_text(formula.weights[i], term));
  }
  std::string sum;
  for (const auto& [condition, terms] : by_condition) {
    const char* pattern = condition == "1"    ? "  {1}"
                          : terms.size() == 1 ? "  if ({0}) {1}"
                                              : "  if ({0}) {{\n    {1}  }}\n";
    sum += fmt::format(fmt::runtime(pattern), condition, fmt::join(terms, condition == "1" ? "  " : "    "));
  }
  const Work& work = formula.work;
  const auto fixed_parts = work.parts.constant();
  const std::string parts =
      fixed_parts ? std::to_string(std::max<std::int64_t>(*fixed_parts, 1))
                  : fmt::format("at_least_one({})", text_with_calls(member_of("p", work.parts), "min_of", "max_of"));
  return fmt::format(
      "constexpr Femtoseconds {}(const Problem& p) {{\n  const Work w{{p, {}, {}, {}, {}, {}, {}, {}}};\n"
      "{}  Femtoseconds time = 0;\n{}  return time;\n}}\n",
      name, work.element_bytes, work.compute_units, work.tile_m, work.tile_n, work.step_k, work.occupancy, parts,
      sum.find("w.") == std::string::npos ? "  static_cast<void>(w);\n" : "", sum);
}

}  // namespace gemmsmith
