#include "heuristics/model/architecture.hpp"

#include <algorithm>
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

const std::vector<Chip>& chips() {
  static const std::vector<Chip> all = [] {
    std::vector<Chip> known;
    const auto add = [&](std::string_view architecture, Brand brand, std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) known.push_back({name, architecture, brand});
    };
    add("Midgard", Brand::mali,
        {"T604", "T622", "T624", "T628", "T658", "T678", "T720", "T760", "T820", "T830", "T860", "T880"});
    add("Bifrost", Brand::mali, {"G31", "G51", "G71", "G72", "G52", "G76"});
    add("Valhall", Brand::mali, {"G57", "G77", "G68", "G78", "G78AE", "G310", "G510", "G610", "G710", "G615", "G715"});
    add("Mali's fifth generation", Brand::mali, {"G620", "G720", "G625", "G725", "G925", "G1"});
    // NVIDIA's by compute capability, which is what decides the instructions that a kernel may use.
    add("Ampere 8.0", Brand::nvidia, {"A30", "A100", "A800"});
    add("Ampere 8.6", Brand::nvidia, {"A10", "A10G", "A40", "3050", "3060", "3070", "3080", "3090"});
    add("Ada", Brand::nvidia, {"L4", "L40", "L40S", "4050", "4060", "4070", "4080", "4090"});
    add("Hopper", Brand::nvidia, {"H20", "H800", "H100", "H200", "GH200"});
    // The distributions' builds of PoCL name a CPU after the instructions that they compile for.
    add("x86 under PoCL", Brand::pocl, {"HASWELL", "AVX512"});
    return known;
  }();
  return all;
}

std::array<std::string_view, 2> brand_words(Brand brand) {
  constexpr std::array<std::array<std::string_view, 2>, kBrands.size()> kWords{
      {{"MALI", "IMMORTALIS"}, {"NVIDIA", "GEFORCE"}, {"PTHREAD", "CPU"}}};
  return kWords.at(static_cast<std::size_t>(brand));
}

bool is_chip(std::string_view device_name, const Chip& chip) {
  const auto is_in_name = [&](std::string_view word) { return has_word(device_name, word); };
  return is_in_name(chip.name) && std::ranges::any_of(brand_words(chip.brand), is_in_name);
}

const Chip* chip_of(std::string_view device_name) {
  const auto found = std::ranges::find_if(chips(), [&](const Chip& chip) { return is_chip(device_name, chip); });
  return found != chips().end() ? &*found : nullptr;
}

}  // namespace gemmsmith
