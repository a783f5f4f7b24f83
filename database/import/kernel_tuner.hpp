// Reads a cache file of Kernel Tuner, which has the times of one kernel's configurations on one shape.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "database/import/imported_run.hpp"

namespace gemmsmith {

bool is_kernel_tuner_cache(std::string_view text);

/// Adds to `notes` what it had to assume. Throws an InputError.
ImportedRun parse_kernel_tuner_cache(std::string_view text, const ImportOptions& options,
                                     std::vector<std::string>& notes);

}  // namespace gemmsmith
