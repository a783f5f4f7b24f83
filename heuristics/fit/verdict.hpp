// Says whether timings are good enough to trust a tree that is fitted on them, and what to do if they are not.
#pragma once

#include "heuristics/fit/candidates.hpp"

namespace gemmsmith {

Verdict verdict_on(const Timings& timings, const CandidateTable& table);

/// `verdict` itself, unless the audit was poor.
Verdict with_audit(Verdict verdict, const std::optional<AuditScore>& audit);

}  // namespace gemmsmith
