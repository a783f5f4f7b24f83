#include "cli/closing_audit.hpp"

#include <algorithm>
#include <iostream>

#include "cli/output.hpp"
#include "heuristics/fit/verdict.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith::cli {

AuditOptions closing_audit(const Model& model, const TuningOptions& options, const TuningResult& tuning) {
  AuditOptions audit{.device = {options.worker, options.device, std::max(options.timeout, DeviceOptions().timeout)},
                     .program = options.program,
                     .domain = options.domain,
                     .count = 0,
                     .seed = options.seed,
                     .database = options.database,
                     .families = options.families,
                     .most_winners = tuning.device.is_cpu() ? kSearch.audited_cpu_winners : kSearch.audited_winners};
  for (const Timings& timings : tuning.timings) {
    if (model.selector_for(tuning.device.name, timings.dtype) == nullptr) continue;
    // Winners that the tree was not allowed to choose would ask for a longer tuning in vain.
    const bool is_limited = model.selector_for(tuning.device.name, timings.dtype)->evidence.max_packings ||
                            options.fit.target.runnable || !options.allowed.empty();
    if (is_limited) audit.most_winners = 0;
    audit.dtypes.push_back(timings.dtype);
    audit.count = std::max(audit.count, timings.attempts.size() / kSearch.measurements_per_audited + 2);
  }
  return audit;
}

Audit audit_into(Model& model, const AuditOptions& options, const Catalog& catalog) try {
  if (options.count == 0 || options.dtypes.empty()) return {};
  Progress progress(std::cerr, error_terminal_width);
  Audit result = audit(model, options, catalog, progress);
  for (TunedTree& selector : model.selectors) {
    const std::vector<AuditedShape> shapes = result.shapes_in(selector.dtype);
    if (selector.device.name != result.device.name || shapes.empty()) continue;
    add_audit_score(selector.evidence,
                    AuditScore{result.domains.at(selector.dtype), shapes.size(), score_of(shapes).value_or(Score{})});
  }
  return result;
} catch (const std::runtime_error& error) {
  warn(fmt::format("there is no audit: {}", error.what()));
  return {};
}

void add_audit_score(Evidence& evidence, const std::optional<AuditScore>& audit) {
  evidence.audit = audit;
  if (evidence.verdict) evidence.verdict = with_audit(*evidence.verdict, audit);
}

}  // namespace gemmsmith::cli
