#include "heuristics/selector/architecture.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_chips();

namespace {

/// An entry such as "G610|LODX" or "Quadro RTX".
Chip read_chip(const std::string& entry, const std::string& architecture, const Json& brand) {
  Chip chip{entry.substr(0, entry.find('|')), architecture, brand.at("brand"), {}, {}};
  for (const Json& word : brand.at("words")) chip.brand_words.push_back(upper_case(word));
  const std::string spellings = upper_case(entry);
  for (const std::string_view spelling : split(spellings, "|")) {
    const std::vector<std::string_view> words = split(spelling, " ");
    chip.spellings.emplace_back(words.begin(), words.end());
  }
  chip.lacks = brand.value("lacks", Json::object()).value(chip.name, chip.lacks);
  return chip;
}

}  // namespace

const std::vector<Chip>& chips() {
  static const std::vector<Chip> all = [] {
    std::vector<Chip> known;
    for (const Json& brand : parse_json(embedded_chips().front().content)) {
      for (const auto& architecture : brand.at("architectures").items()) {
        for (const Json& entry : architecture.value()) known.push_back(read_chip(entry, architecture.key(), brand));
      }
    }
    return known;
  }();
  return all;
}

bool has_any_word(std::string_view device_name, const WordPatterns& patterns) {
  const auto fits = [](const std::string& word, std::string_view pattern) {
    return pattern.ends_with('*') ? word.starts_with(pattern.substr(0, pattern.size() - 1)) : word == pattern;
  };
  const std::vector<std::string> words = words_of(device_name);
  return std::find_first_of(words.begin(), words.end(), patterns.begin(), patterns.end(), fits) != words.end();
}

bool is_chip(std::string_view device_name, const Chip& chip) {
  const auto is_in_name = [&](const WordPatterns& spelling) {
    return std::ranges::all_of(spelling, [&](const std::string& word) { return has_any_word(device_name, {word}); });
  };
  return has_any_word(device_name, chip.brand_words) && std::ranges::any_of(chip.spellings, is_in_name);
}

const Chip* chip_of(std::string_view device_name) {
  const auto found = std::ranges::find_if(chips(), [&](const Chip& chip) { return is_chip(device_name, chip); });
  return found != chips().end() ? &*found : nullptr;
}

}  // namespace gemmsmith
