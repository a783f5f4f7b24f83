// Says whether timings are good enough to trust a tree that is fitted on them, and what to do if they are not.
#pragma once

#include "heuristics/table/table.hpp"

namespace gemmsmith {

Verdict verdict_on(const Timings& timings, const TimingTable& table);

}  // namespace gemmsmith
