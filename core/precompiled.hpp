// The file that `gemmsmith precompile` writes: the binaries of some programs, for one driver.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace gemmsmith {

struct Precompiled {
  std::string driver;                           ///< with its device; a binary serves no other
  std::string kernels;                          ///< a digest of the built-in ones
  std::map<std::string, std::string> binaries;  ///< by a digest of the driver, the source and the options
  std::set<std::string> checked = {};           ///< the builds that passed the runtime's check, by their `check_key`
};

std::string precompiled_file(const Precompiled& programs);
/// Throws an InputError if it is no such file, or damaged.
Precompiled parse_precompiled(std::string_view file);

}  // namespace gemmsmith
