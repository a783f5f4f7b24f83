// What a tuning has shown to be right on its own device and driver. The runtime checks everything else before it is
// used.
#pragma once

#include <map>
#include <string>

#include "kernels/kernel.hpp"

namespace gemmsmith {

struct Verification {
  /// The code of a family as it was tuned.
  struct Code {
    std::string revision;
    std::string own_revision = {};  ///< empty for a built-in family, and where it is unknown
  };

  std::map<std::string, Code> families = {};
  std::map<std::string, Expression> configs = {};  ///< by text: the problems on which each is known to be right

  /// Notes the code of a family that was timed, if that is known.
  void add(const Family& family);

  /// Whether the family that was tuned under this name is known not to be today's built-in one.
  [[nodiscard]] bool is_users(const std::string& family) const {
    return families.contains(family) && !families.at(family).own_revision.empty();
  }
  [[nodiscard]] bool covers(const Kernel& kernel, const Problem& problem) const;
  /// Whether the user's own part of the family is known to have changed. Our includes and families do not count.
  [[nodiscard]] bool was_edited(const Family& family) const;
};

}  // namespace gemmsmith
