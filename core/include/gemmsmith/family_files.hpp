#pragma once

#include <map>
#include <string>

namespace gemmsmith {

/// A kernel family as text: a manifest, and by name the source files that it lists.
struct FamilyFiles {
  std::string manifest;
  std::map<std::string, std::string> sources;
};

}  // namespace gemmsmith
