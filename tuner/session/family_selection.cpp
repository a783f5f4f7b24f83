#include "tuner/session/family_selection.hpp"

#include <algorithm>

#include "kernels/kernel.hpp"
#include "support/error.hpp"

namespace gemmsmith {

std::vector<Family> choose_families(const Catalog& catalog, const std::vector<std::string>& names,
                                    const std::string& clblast_version) {
  std::set<std::string> chosen(names.begin(), names.end());
  for (const auto& [name, family] : catalog.all()) {
    if (names.empty() && family.swept_by_default) chosen.insert(name);
  }
  if (!clblast_version.empty()) chosen.emplace(kBaselineFamily);
  std::vector<Family> families;
  for (const std::string& name : chosen) {
    Family& family = families.emplace_back(catalog.at(name));
    if (family.library.empty()) continue;
    if (clblast_version.empty()) throw InputError("the family {} needs a worker that was built with CLBlast", name);
    family.set_library_version(clblast_version);
  }
  return families;
}

std::vector<std::string> check_families(const std::vector<Family>& families, bool were_named, const Device& device,
                                        const std::set<DataType>& dtypes) {
  std::vector<std::string> notes;
  for (const DataType dtype : dtypes) {
    std::vector<std::string> reasons;
    bool can_run = false;
    for (const Family& family : families) {
      if (family.name == kBaselineFamily) continue;
      const auto reason = family_unsupported_reason(family, device, dtype);
      if (reason) reasons.push_back(fmt::format("{}: {}", family.name, *reason));
      can_run = can_run || !reason;
    }
    if (!can_run) {
      throw InputError("nothing can run {} on {}:\n  {}", name_of(dtype), device.name, fmt::join(reasons, "\n  "));
    }
    if (!were_named) continue;
    for (const std::string& reason : reasons) {
      notes.push_back(fmt::format("not tuned in {}: {}", name_of(dtype), reason));
    }
  }
  return notes;
}

}  // namespace gemmsmith
