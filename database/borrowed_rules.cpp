#include "database/borrowed_rules.hpp"

#include <algorithm>

#include "core/bounds.hpp"
#include "core/variables.hpp"
#include "kernels/catalog.hpp"
#include "kernels/manifest.hpp"

namespace gemmsmith {
namespace {

/// `rule` itself, unless one of the problems that ran breaks it: then limits at the largest sizes that did run.
Expression rule_or_observed_limits(const Expression& rule, const std::vector<const Scope*>& ran) {
  if (made_safe(rule) && std::ranges::all_of(ran, [&](const Scope* problem) { return rule.holds(*problem); })) {
    return rule;
  }
  Expression limits(1);
  for (const std::string& name : rule.names()) {
    if (!is_size(name)) continue;
    std::int64_t largest = 1;
    for (const Scope* problem : ran) largest = std::max(largest, problem->at(name));
    limits = both(limits, at_most(name, largest));
  }
  return limits;
}

Scope with_parameters(Scope scope, const Config& config, const Family& known) {
  const Scope given(config.parameters.begin(), config.parameters.end());
  for (const Parameter& parameter : known.parameters) {
    scope[parameter.variable] = given.contains(parameter.name) ? given.at(parameter.name) : parameter.usual;
  }
  return scope;
}

Expression guard_of(const Family& known, const Scope& scope, const std::vector<const Scope*>& ran) {
  Expression guard(1);
  for (const Rule& rule : known.rules) {
    guard = both(guard, rule_or_observed_limits(rule.condition.substitute(scope), ran));
  }
  return guard;
}

void borrow_from(const Family& known, Timings& timings) {
  Family& family = timings.families.at(known.name);
  // The kernels ran, so the device has their extensions; but its relatives may not.
  Scope scope = device_scope(timings.device, timings.dtype);
  for (const std::string& name : known.extensions) scope[name] = 1;
  timings.device.extensions.insert(known.extensions.begin(), known.extensions.end());
  family.extensions = known.extensions;
  std::ranges::copy_if(known.rules, std::back_inserter(family.rules), [&](const Rule& rule) {
    return std::ranges::any_of(rule.condition.names(), is_extension) &&
           rule.condition.substitute(scope).constant() == 1;
  });

  std::vector<Scope> problems;
  for (const Shape& shape : timings.shapes) problems.push_back(problem_scope(shape.problem));
  std::vector<std::vector<const Scope*>> ran(timings.configs.size());
  for (const Attempt& attempt : timings.attempts) {
    if (attempt.status == Status::ok) ran[attempt.config].push_back(&problems[attempt.shape]);
  }
  for (std::size_t i = 0; i < ran.size(); ++i) {
    const Config& config = timings.configs[i];
    if (config.family != known.name) continue;
    const Scope own = with_parameters(scope, config, known);
    family.guards.emplace(config.text, guard_of(known, own, ran[i]));
    if (known.cut && !config.parameters.empty()) family.cuts.emplace(config.text, known.cut->substitute(own));
  }
}

}  // namespace

void borrow_rules(Timings& timings) {
  const Catalog& catalog = Catalog::builtin();
  for (const auto& [name, family] : timings.families) {
    if (family.files.manifest.empty() && catalog.all().contains(name)) borrow_from(catalog.at(name), timings);
    if (!family.files.manifest.empty() && family.revision == kImportedRevision) {
      borrow_from(read_manifest(family.files), timings);
    }
  }
}

}  // namespace gemmsmith
