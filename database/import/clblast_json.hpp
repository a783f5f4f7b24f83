// The JSON files that CLBlast's own tuners write: one shape, and the time of one bare kernel in many configurations.
#pragma once

#include <string_view>

#include "database/import/imported_run.hpp"

namespace gemmsmith {

/// Throws an InputError that names the field.
ImportedRun parse_clblast_json(std::string_view text);

}  // namespace gemmsmith
