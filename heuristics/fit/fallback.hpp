// What a selector returns where none of its tuned configurations is legal.
#pragma once

#include <optional>
#include <string>

#include "heuristics/selector/model.hpp"
#include "heuristics/timings/timings.hpp"

namespace gemmsmith {

/// `text` is a configuration or "none". If it is empty, the fallback is none for kernels that come from elsewhere,
/// since their engine lacks ours, and for any others this returns nothing. Throws an InputError.
std::optional<KernelChoice> fallback_for(const Timings& timings, const std::string& text);

}  // namespace gemmsmith
