#include "tuner/session/family_selection.hpp"

#include <algorithm>

#include "kernels/kernel.hpp"
#include "support/error.hpp"

namespace gemmsmith {

std::vector<Family> choose_families(const Catalog& catalog, const std::vector<std::string>& names,
                                    const std::set<std::string>& backends, bool adds_baseline) {
  std::set<std::string> chosen(names.begin(), names.end());
  std::vector<const Family*> baselines;
  for (const auto& [name, family] : catalog.all()) {
    if (names.empty() && family.swept_by_default && !family.is_external) chosen.insert(name);
    if (adds_baseline && family.role == Role::baseline && backends.contains(family.library)) {
      baselines.push_back(&family);
    }
  }
  std::vector<const Family*> tuned;
  for (const std::string& name : chosen) tuned.push_back(&catalog.at(name));
  if (const Family* baseline = baseline_for(tuned, baselines)) chosen.insert(baseline->name);
  std::vector<Family> families;
  for (const std::string& name : chosen) {
    const Family& family = families.emplace_back(catalog.at(name));
    if (family.is_external) throw InputError("{} is external; give --measure-command", name);
    if (family.role == Role::peer) {
      throw InputError("{} cannot be tuned; `bench --against {}` times it", name, family.library);
    }
    if (!family.library.empty() && !backends.contains(family.library)) {
      throw InputError("the family {} needs a worker that was built with {}", name, family.library);
    }
  }
  return families;
}

std::vector<Family> external_families(const Catalog& catalog, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (!catalog.at(name).is_external) {
      throw InputError("--measure-command times only external families, and {} is none", name);
    }
  }
  std::vector<Family> families;
  for (const auto& [name, family] : catalog.all()) {
    const bool is_wanted = names.empty() ? family.swept_by_default : std::ranges::count(names, name) > 0;
    if (family.is_external && is_wanted) families.push_back(family);
  }
  if (families.empty()) {
    throw InputError(R"(--measure-command needs --family-dir, with a manifest that has "external": true)");
  }
  return families;
}

FamilySupport family_support(const std::vector<Family>& families, const Device& device, DataType dtype,
                             const Scope& known) {
  FamilySupport support;
  for (const Family& family : families) {
    if (!family.is_tunable()) continue;
    const auto reason = family_unsupported_reason(family, device, dtype, known);
    if (reason) support.reasons.push_back(fmt::format("{}: {}", family.name, *reason));
    support.can_run = support.can_run || !reason;
  }
  return support;
}

std::vector<std::string> check_families(const std::vector<Family>& families, bool were_named, const Device& device,
                                        const std::set<DataType>& dtypes) {
  if (const auto missing = missing_feature(device); missing && !were_named) {
    throw InputError("nothing can run on {}: {}", device.name, *missing);
  }
  std::vector<std::string> notes;
  for (const DataType dtype : dtypes) {
    const auto [can_run, reasons] = family_support(families, device, dtype);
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
