#include "heuristics/fit/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/expression_text.hpp"
#include "core/variables.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/timings/table.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

using Scopes = std::vector<const Scope*>;

std::size_t count_against(const Expression& rule, const Scopes& problems) {
  return to_size(std::ranges::count_if(problems, [&](const Scope* problem) { return !rule.holds(*problem); }));
}

/// One that all the timed problems keep, and that nine in ten of the others break.
std::optional<Expression> rule_between(const Scopes& timed, const Scopes& others) {
  std::vector<Expression> rules{Expression(1)};  // the first gathers the divisors
  for (const char* size : {"m", "n", "k", "b"}) {
    std::vector<std::int64_t> values;
    for (const Scope* problem : timed) values.push_back(problem->at(size));
    const std::int64_t divisor =
        std::reduce(values.begin(), values.end(), std::int64_t{0}, [](auto x, auto y) { return std::gcd(x, y); });
    const Expression divides = parse_expression(fmt::format("{} % {} == 0", size, divisor));
    if (count_against(divides, others) > 0) rules.front() = both(rules.front(), divides);
    rules.push_back(at_most(size, std::ranges::max(values)));
    rules.push_back(parse_expression(fmt::format("{} >= {}", size, std::ranges::min(values))));
  }
  const auto found =
      std::ranges::find_if(rules, [&](auto& rule) { return 10 * count_against(rule, others) >= 9 * others.size(); });
  return found != rules.end() ? std::optional(*found) : std::nullopt;
}

}  // namespace

std::optional<std::string> pattern_in_gaps(const Timings& timings) {
  const auto lacks_rules = [](const Family& family) {
    return family.revision == kImportedRevision && family.guards.empty();
  };
  if (std::ranges::none_of(timings.families, [&](auto& entry) { return lacks_rules(entry.second); })) {
    return std::nullopt;
  }
  const TimingTable table(timings);
  std::vector<Scope> scopes;
  for (const Shape& shape : timings.shapes) scopes.push_back(problem_scope(shape.problem));
  std::vector<std::string> findings;
  for (std::size_t config = 0; config < table.config_count(); ++config) {
    if (!lacks_rules(timings.families.at(table.config(config).family)) ||
        table.trusted_cells(config).size() < kFit.enough_shapes) {
      continue;
    }
    Scopes timed;
    Scopes others;
    for (std::size_t shape = 0; shape < scopes.size(); ++shape) {
      (table.cell(config, shape).is_timed() ? timed : others).push_back(&scopes[shape]);
    }
    if (std::min(timed.size(), others.size()) < kFit.enough_shapes) continue;
    if (const auto rule = rule_between(timed, others)) {
      findings.push_back(fmt::format("'{}' has times only where {}", table.config(config).text, rule->text()));
    }
  }
  if (findings.empty()) return std::nullopt;
  return fmt::format(
      "the cells of {} on {} are missing in a pattern: {}. The tree may choose it elsewhere too. If it cannot run "
      "there, "
      "give its family that rule with `import --family-dir`",
      counted(findings.size(), "configuration"), timings.device.name, findings.front());
}

}  // namespace gemmsmith
