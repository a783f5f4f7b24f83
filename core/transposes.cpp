#include "core/transposes.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {

constexpr std::array<std::string_view, 4> kTransposeNames{"NN", "NT", "TN", "TT"};

std::string text_of(const TransposeSet& set) {
  std::vector<std::string_view> names;
  for (std::size_t place = 0; place < set.size(); ++place) {
    if (set[place]) names.push_back(kTransposeNames.at(place));
  }
  return names.empty() ? "none" : fmt::to_string(fmt::join(names, " "));
}

TransposeSet parse_transposes(std::string_view text) {
  TransposeSet set;
  for (const std::string& word : words_of(text)) {
    const auto* name = std::ranges::find(kTransposeNames, word);
    if (name != kTransposeNames.end()) {
      set.set(static_cast<std::size_t>(name - kTransposeNames.begin()));
    } else if (word != "NONE") {
      throw InputError("expected none, or some of NN, NT, TN and TT, and not '{:.40}'", text);
    }
  }
  return set;
}

}  // namespace gemmsmith
