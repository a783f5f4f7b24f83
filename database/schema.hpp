// The tables of a timings database, as the steps that build them.
#pragma once

#include <span>

namespace gemmsmith {

/// "GMSM", in the header of every database of ours.
inline constexpr int kApplicationId = 0x474d534d;

/// Step i takes a database from schema version i to i + 1. A step that has been released is never edited.
using SchemaSteps = std::span<const char* const>;

SchemaSteps schema_steps();

}  // namespace gemmsmith
