// Which families take part in a tuning.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "kernels/catalog.hpp"

namespace gemmsmith {

/// The named families, or else those that are swept by default, and the baseline.
std::vector<Family> choose_families(const Catalog& catalog, const std::vector<std::string>& names,
                                    const std::string& clblast_version);

/// Throws an InputError with the reasons if some data type has no family that the device can run. Otherwise returns
/// a sentence for each family that was asked for by name and has to sit out.
std::vector<std::string> check_families(const std::vector<Family>& families, bool were_named, const Device& device,
                                        const std::set<DataType>& dtypes);

}  // namespace gemmsmith
