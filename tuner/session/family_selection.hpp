// Which families take part in a tuning.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "kernels/catalog.hpp"

namespace gemmsmith {

/// The named families, or else those that are swept by default, and the baseline if it is wanted and the worker has
/// its back end.
std::vector<Family> choose_families(const Catalog& catalog, const std::vector<std::string>& names,
                                    const std::set<std::string>& backends, bool adds_baseline = true);

/// For a measuring program: those that are named, or else all the external ones. Throws an InputError.
std::vector<Family> external_families(const Catalog& catalog, const std::vector<std::string>& names);

struct FamilySupport {
  bool can_run = false;                   ///< at least one of the tunable families
  std::vector<std::string> reasons = {};  ///< why each of the others cannot
};

/// `known` has the values of a problem, if the question is about one.
FamilySupport family_support(const std::vector<Family>& families, const Device& device, DataType dtype,
                             const Scope& known = {});

/// Throws an InputError with the reasons if some data type has no family that the device can run. Otherwise returns
/// a sentence for each family that was asked for by name and cannot run.
std::vector<std::string> check_families(const std::vector<Family>& families, bool were_named, const Device& device,
                                        const std::set<DataType>& dtypes);

}  // namespace gemmsmith
