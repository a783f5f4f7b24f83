// Counts calls of `operator new`, which the test program replaces.
#pragma once

#include <cstddef>

namespace gemmsmith::testing {

std::size_t allocations_by_this_thread();

}  // namespace gemmsmith::testing
