// Chips by generation, so that a device without timings can use those of a relative. chips.json lists them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith {

/// In upper case. One that ends in '*' stands for any word that starts so.
using WordPatterns = std::vector<std::string>;

struct Chip {
  std::string name;  ///< such as "G710"
  std::string architecture;
  std::string brand;
  WordPatterns brand_words;             ///< a device's name has one of these,
  std::vector<WordPatterns> spellings;  ///< and all the words of one of these
  std::set<std::string> lacks = {};     ///< unlike most of its architecture; a manifest's `needs` has these names

  [[nodiscard]] bool is_mali() const { return brand == "Mali"; }
};

/// Those of one architecture stand together, similar ones side by side.
const std::vector<Chip>& chips();

/// Words are runs of letters and digits, in any case. So "Mali-G725" has no G72.
bool has_any_word(std::string_view device_name, const WordPatterns& patterns);

bool is_chip(std::string_view device_name, const Chip& chip);

/// Null if it is none that we know.
const Chip* chip_of(std::string_view device_name);

}  // namespace gemmsmith
