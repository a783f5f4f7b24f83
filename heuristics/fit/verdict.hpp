// Says whether timings are good enough to trust a tree that is fitted on them, and what to do if they are not.
#pragma once

#include "heuristics/fit/candidates.hpp"

namespace gemmsmith {

Verdict verdict_on(const Timings& timings, const CandidateTable& table);

}  // namespace gemmsmith
