// The whole measurement log as CSV.
#pragma once

#include <ostream>

#include "database/database.hpp"

namespace gemmsmith {

/// Every stored measurement, in the order it was made: failures, the baseline, and older drivers and revisions too.
/// The first row of each device describes it, and that of each family has its manifest, for `import` to read back.
void export_csv(Database& database, std::ostream& out);

}  // namespace gemmsmith
