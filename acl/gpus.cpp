#include "acl/gpus.hpp"

#include <map>
#include <set>

#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

const std::set<std::string>& acl_gpus() {
  static const std::set<std::string> names{"midgard", "bifrost", "valhall", "fifthgen", "t600",
                                           "t700",    "t800",    "g31",     "g51",      "g51big",
                                           "g51lit",  "g52",     "g52lit",  "g71",      "g72",
                                           "g76",     "g57",     "g68",     "g77",      "g78",
                                           "g78ae",   "g310",    "g510",    "g610",     "g710",
                                           "g615",    "g715",    "g620",    "g720",     std::string(kFifthGeneration)};
  return names;
}

}  // namespace

/// The library looks for its names inside the device's, so a G725 is its "g72".
std::string acl_gpu_of(const std::string& device_name) {
  if (acl_gpus().contains(device_name)) return device_name;
  const Chip* chip = chip_of(device_name);
  if (chip == nullptr) return device_name.find("Mali-G") != std::string::npos ? "valhall" : "midgard";
  if (!chip->is_mali() || chip->name.starts_with('T')) return "midgard";
  if (!has_any_word(device_name, {chip->name})) return "valhall";  // a code name, such as Mali-LODX
  for (std::string name = lower_case(chip->name); !name.empty(); name.pop_back()) {
    if (acl_gpus().contains(name)) return name;
  }
  return "valhall";
}

bool is_later_fifth_generation(const std::string& device_name) {
  return has_any_word(device_name, {"MALI", "IMMORTALIS"}) &&
         has_any_word(device_name, {"G625", "G725", "G925", "G1", "LODX"});
}

std::string parse_acl_gpu(const std::string& text) {
  for (const std::string& name : acl_gpus()) {
    if (lower_case(name) == lower_case(text)) return name;
  }
  if (const Chip* chip = chip_of("Mali-" + text); chip != nullptr && chip->is_mali()) return acl_gpu_of("Mali-" + text);
  throw InputError("Arm Compute Library has no GPU '{}'; it has {}", text, fmt::join(acl_gpus(), ", "));
}

std::string device_name_for(const std::string& gpu) {
  const std::string name = "Mali-" + upper_case(gpu);
  return chip_of(name) != nullptr && acl_gpu_of(name) == gpu ? name : gpu;
}

const Chip* typical_chip(const std::string& gpu) {
  static const std::map<std::string, std::string> chips{{"midgard", "T880"},
                                                        {"t600", "T628"},
                                                        {"t700", "T760"},
                                                        {"t800", "T880"},
                                                        {"bifrost", "G76"},
                                                        {"g51big", "G51"},
                                                        {"g51lit", "G51"},
                                                        {"g52lit", "G52"},
                                                        {"valhall", "G710"},
                                                        {"fifthgen", "G720"},
                                                        {std::string(kFifthGeneration), "G725"}};
  return chip_of("Mali-" + (chips.contains(gpu) ? chips.at(gpu) : gpu));
}

}  // namespace gemmsmith
