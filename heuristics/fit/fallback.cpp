#include "heuristics/fit/fallback.hpp"

#include <algorithm>

#include "core/bounds.hpp"
#include "heuristics/timings/table.hpp"
#include "kernels/catalog.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

bool is_from_elsewhere(const Family& family) {
  return family.is_external ||
         (family.revision == kImportedRevision && !Catalog::builtin().all().contains(family.name));
}

/// One of the timings, or else of a family whose manifest is known.
Kernel kernel_named(const Timings& timings, const std::string& text) {
  const auto timed = std::ranges::find(timings.configs, text, &Config::text);
  if (timed != timings.configs.end()) {
    return {timings.families.at(timed->family), *timed, timings.device, timings.dtype};
  }
  const std::string name = parse_config(text).family;
  const auto own = timings.families.find(name);
  if (own != timings.families.end() && own->second.revision != kImportedRevision) {
    return {own->second, complete_config(own->second, text), timings.device, timings.dtype};
  }
  if (!Catalog::builtin().all().contains(name)) {
    throw InputError("the timings have no '{}'; write it as `gemmsmith export` does, or give none", text);
  }
  return {Catalog::builtin().at(name), Catalog::builtin().config_of(text), timings.device, timings.dtype};
}

}  // namespace

std::optional<KernelChoice> fallback_for(const Timings& timings, const std::string& text) {
  const auto needs_ours = [](const auto& entry) {
    return entry.second.is_tunable() && !is_from_elsewhere(entry.second);
  };
  if (text.empty() && std::ranges::any_of(timings.families, needs_ours)) return std::nullopt;
  if (text.empty() || text == "none") return KernelChoice();

  const Kernel kernel = kernel_named(timings, text);
  const std::string where = fmt::format("in {} on {}", name_of(timings.dtype), timings.device.name);
  const TimingTable table(timings);
  if (const auto timed = table.find_config(kernel.config().text); timed && table.has_failed(*timed)) {
    throw InputError("'{}' has failed {}", text, where);
  }
  KernelChoice choice = KernelChoice::of(kernel);
  choice.guard = made_safe(choice.guard).value_or(Expression(0));
  if (choice.guard.constant() == 0) {
    throw InputError("'{}' cannot run {}: {}", text, where,
                     kernel.unsupported_reason().value_or("its rules allow no problem"));
  }
  return choice;
}

}  // namespace gemmsmith
