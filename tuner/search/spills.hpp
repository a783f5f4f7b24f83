// A kernel whose tile has left the registers is many times slower, and on a phone, timing it costs seconds.
#pragma once

#include "tuner/search/state.hpp"

namespace gemmsmith {

/// The private memory above which a new configuration of the family is not worth timing; nothing until there is
/// evidence for a limit. Drivers count private memory in their own ways, and some report a constant, so the limit
/// follows from the configurations that are the fastest on some shape.
std::optional<std::int64_t> private_memory_limit(const SearchState& state, const std::string& family);

}  // namespace gemmsmith
