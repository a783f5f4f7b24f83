#include "codegen/mlgo/mlgo.hpp"

#include <algorithm>

#include "codegen/mlgo/tree.hpp"
#include "heuristics/model/dispatch.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

constexpr std::size_t kMostTrees = 100;

/// The names in release 24.11.
const std::set<std::string> kTargets{"midgard", "bifrost", "valhall", "t600", "t700",   "t800",  "g31",
                                     "g51",     "g51big",  "g51lit",  "g52",  "g52lit", "g71",   "g72",
                                     "g76",     "g57",     "g68",     "g77",  "g78",    "g78ae", "g310",
                                     "g510",    "g610",    "g710",    "g615", "g715",   "g620",  "g720"};

/// What that release calls a device. It looks for its names inside the model's, so a G725 is its "g72".
std::string target_of(const std::string& device_name) {
  const Chip* chip = chip_of(device_name);
  if (chip == nullptr || !chip->is_mali() || chip->name.starts_with('T')) return "midgard";
  if (!has_any_word(device_name, {chip->name})) return "valhall";  // a code name
  for (std::string name = lower_case(chip->name); !name.empty(); name.pop_back()) {
    if (kTargets.contains(name)) return name;
  }
  return "valhall";
}

const Chip* typical_chip(const std::string& target) {
  static const std::map<std::string, std::string> models{{"midgard", "T880"}, {"t600", "T628"},   {"t700", "T760"},
                                                         {"t800", "T880"},    {"bifrost", "G76"}, {"g51big", "G51"},
                                                         {"g51lit", "G51"},   {"g52lit", "G52"},  {"valhall", "G710"}};
  return chip_of("Mali-" + (models.contains(target) ? models.at(target) : target));
}

/// All of the model's trees; or, for a named target, those of the devices that it would dispatch to.
std::vector<const TunedTree*> selectors_for(const Model& model, const std::string& target) {
  std::vector<const TunedTree*> selectors;
  for (const TunedTree& selector : model.selectors) {
    if (target.empty() || model.device_names().size() == 1 || target_of(selector.device.name) == target) {
      selectors.push_back(&selector);
    }
  }
  if (selectors.empty()) {
    for (const auto& [dtype, destination] : route_for(model, "", typical_chip(target)).destinations) {
      if (destination.selector != nullptr) selectors.push_back(destination.selector);
    }
  }
  if (selectors.empty()) {
    throw InputError("none of the model's devices is a {} or of its architecture:\n  {}", target,
                     fmt::join(model.device_names(), "\n  "));
  }
  // The library's f16 kernels accumulate in half precision, unless the application asks otherwise.
  std::ranges::stable_partition(selectors, [](const TunedTree* selector) { return selector->dtype != DataType::f16; });
  return selectors;
}

}  // namespace

MlgoFile mlgo_file(const Model& model, const std::string& target) {
  const std::string wanted = lower_case(target);
  if (!wanted.empty() && !kTargets.contains(wanted)) {
    throw InputError("unknown --mlgo-target '{}'; there are {}", target, fmt::join(kTargets, ", "));
  }
  MlgoFile file;
  std::string table;
  std::string trees;
  std::size_t id = 0;
  std::map<std::string, std::string> subjects;  // by target and type
  for (const TunedTree* selector : selectors_for(model, wanted)) {
    const std::string subject = fmt::format("{} on {}", name_of(selector->dtype), selector->device.name);
    const std::string gpu = wanted.empty() ? target_of(selector->device.name) : wanted;
    const auto type = acl_type_name(selector->dtype);
    if (!type) {
      file.left_out.push_back(fmt::format("{} is left out: the format has only f32, f16 and qasymm8", subject));
      continue;
    }
    if (const auto [other, is_new] = subjects.emplace(fmt::format("{} in {}", gpu, *type), subject); !is_new) {
      file.left_out.push_back(
          fmt::format("{} is left out: {} already serves {}", subject, other->second, other->first));
      continue;
    }
    for (const auto& [kind, nodes] : located(subject, [&] { return mlgo_trees(*selector); })) {
      table += fmt::format("{}, {}, {}, {}, best-performance, static, {}, [m,n,k,b]\n", id, gpu,
                           std::max<std::int64_t>(selector->device.compute_units, 1), *type, kind);
      trees += fmt::format("<heuristic, {}>\n{}</heuristic>\n", id++, nodes);
    }
  }
  if (id == 0) throw InputError("the model has no tree in f32, f16 or qasymm8, the only types of the format");
  if (id > kMostTrees) {
    throw InputError("that would be {} trees, and the library reads {}; give --mlgo-target", id, kMostTrees);
  }
  file.text = fmt::format(
      "<header>\ngemm-version, [1,2,1]\nip-type, gpu\n</header>\n<heuristics-table>\n{}</heuristics-table>\n{}", table,
      trees);
  return file;
}

}  // namespace gemmsmith
