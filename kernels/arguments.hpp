// Reads the argument list of a manifest's stage.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "core/family.hpp"
#include "support/json_field.hpp"

namespace gemmsmith {

/// What the rest of the manifest has given a meaning to.
struct ArgumentNames {
  std::function<Expression(const JsonField&)> expression;
  const std::set<std::string>& own;  ///< which hide the operands of the same name
  const std::vector<Temporary>& temporaries;
};

/// Sets the stage's arguments and images. Its source must have been read.
void read_arguments(const JsonField& list, const ArgumentNames& names, Stage& stage);

}  // namespace gemmsmith
