#include "database/borrowed_rules.hpp"

#include <algorithm>

#include "kernels/spec/catalog.hpp"
#include "kernels/spec/variables.hpp"

namespace gemmsmith {
namespace {

std::vector<Parameter> shared_parameters(const Family& known, const Timings& timings) {
  std::vector<Parameter> shared;
  for (const Parameter& parameter : known.parameters) {
    const auto lacks_it = [&](const Config& config) {
      return config.family == known.name &&
             std::ranges::none_of(config.parameters, [&](const auto& given) { return given.first == parameter.name; });
    };
    if (std::ranges::none_of(timings.configs, lacks_it)) shared.push_back({parameter.name, parameter.values});
  }
  return shared;
}

bool is_borne_out(const Rule& rule, const Family& family, const Timings& timings) {
  const Scope device = device_scope(timings.device, timings.dtype);
  for (const std::string& name : rule.condition.names()) {
    const bool is_parameter = std::ranges::any_of(family.parameters, [&](auto& each) { return each.name == name; });
    if (!is_parameter && !device.contains(name) && !problem_scope({}).contains(name)) return false;
  }
  std::vector<Expression> residues;
  for (const Config& config : timings.configs) {
    const Scope parameters(config.parameters.begin(), config.parameters.end());
    residues.push_back(config.family == family.name ? rule.condition.substitute(device).substitute(parameters)
                                                    : Expression(1));
  }
  return std::ranges::all_of(timings.attempts, [&](const Attempt& attempt) {
    const Expression& residue = residues[attempt.config];
    return attempt.status != Status::ok || residue.constant() == 1 ||
           residue.holds(problem_scope(timings.shapes[attempt.shape].problem));
  });
}

}  // namespace

void borrow_rules(Timings& timings) {
  const Catalog catalog;
  for (auto& [name, family] : timings.families) {
    if (!family.files.manifest.empty() || !catalog.all().contains(name)) continue;
    family.parameters = shared_parameters(catalog.at(name), timings);
    for (const Rule& rule : catalog.at(name).rules) {
      if (is_borne_out(rule, family, timings)) family.rules.push_back(rule);
    }
  }
}

}  // namespace gemmsmith
