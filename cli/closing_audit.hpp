// The audit that ends a `run`.
#pragma once

#include "tuner/bench/audit.hpp"
#include "tuner/session/tuning.hpp"

namespace gemmsmith::cli {

/// It grows with the tuning, and has few winners as rivals where builds take measuring time.
AuditOptions closing_audit(const Model& model, const TuningOptions& options, const TuningResult& tuning);

/// Gives the trees their scores. The model is of use without them, so a failure is only a warning.
Audit audit_into(Model& model, const AuditOptions& options, const Catalog& catalog);

/// The verdict then says if it is poor.
void add_audit_score(Evidence& evidence, const std::optional<AuditScore>& audit);

}  // namespace gemmsmith::cli
