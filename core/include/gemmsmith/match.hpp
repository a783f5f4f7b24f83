#pragma once

#include <string_view>

namespace gemmsmith {

/// What a selector's choice rests on, from the best to the worst.
enum class Match {
  device,        ///< timings of this device
  architecture,  ///< timings of another device of its architecture
  generic,       ///< no timings: a legal configuration that suits its kind of device
  none,          ///< there is no choice
};

/// As `gemmsmith query` prints it.
std::string_view name_of(Match match);

}  // namespace gemmsmith
