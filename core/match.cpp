#include "gemmsmith/match.hpp"

#include <array>

namespace gemmsmith {

std::string_view name_of(Match match) {
  constexpr std::array<std::string_view, 4> kNames{"device", "architecture", "generic", "none"};
  return kNames.at(static_cast<std::size_t>(match));
}

}  // namespace gemmsmith
