#include "heuristics/architecture.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace gemmsmith {
namespace {

bool has_word(std::string_view text, std::string_view word) {
  const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const auto is_same = [](unsigned char x, unsigned char y) { return std::toupper(x) == std::toupper(y); };
  for (const auto* start = text.begin(); start != text.end();) {
    const auto* end = std::find_if_not(start, text.end(), is_in_word);
    if (std::equal(start, end, word.begin(), word.end(), is_same)) return true;
    start = std::find_if(end, text.end(), is_in_word);
  }
  return false;
}

}  // namespace

const std::vector<GpuModel>& gpu_models() {
  static const std::vector<GpuModel> all = [] {
    std::vector<GpuModel> models;
    const auto add = [&](std::string_view architecture, bool is_mali, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) models.push_back({name, architecture, is_mali});
    };
    add("Midgard", true,
        {"T604", "T622", "T624", "T628", "T658", "T678", "T720", "T760", "T820", "T830", "T860", "T880"});
    add("Bifrost", true, {"G31", "G51", "G71", "G72", "G52", "G76"});
    add("Valhall", true, {"G57", "G77", "G68", "G78", "G78AE", "G310", "G510", "G610", "G710", "G615", "G715"});
    add("Mali's fifth generation", true, {"G620", "G720", "G625", "G725", "G925", "G1"});
    // NVIDIA's by compute capability, which is what decides the instructions that a kernel may use.
    add("Ampere 8.0", false, {"A30", "A100", "A800"});
    add("Ampere 8.6", false, {"A10", "A10G", "A40", "3050", "3060", "3070", "3080", "3090"});
    add("Ada", false, {"L4", "L40", "L40S", "4050", "4060", "4070", "4080", "4090"});
    add("Hopper", false, {"H20", "H800", "H100", "H200", "GH200"});
    return models;
  }();
  return all;
}

std::span<const std::string_view> brands_of(const GpuModel& model) {
  static constexpr std::array<std::string_view, 2> kMali{"MALI", "IMMORTALIS"};
  static constexpr std::array<std::string_view, 2> kNvidia{"NVIDIA", "GEFORCE"};
  return model.is_mali ? kMali : kNvidia;
}

bool is_model(std::string_view device_name, const GpuModel& model) {
  return has_word(device_name, model.name) &&
         std::ranges::any_of(brands_of(model), [&](std::string_view brand) { return has_word(device_name, brand); });
}

const GpuModel* model_of(std::string_view device_name) {
  const auto found =
      std::ranges::find_if(gpu_models(), [&](const GpuModel& model) { return is_model(device_name, model); });
  return found != gpu_models().end() ? &*found : nullptr;
}

}  // namespace gemmsmith
