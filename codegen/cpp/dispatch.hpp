// The part of a header that takes a device's name and a data type to a tree.
#pragma once

#include <string>
#include <vector>

#include "heuristics/model/model.hpp"

namespace gemmsmith {

struct DispatchText {
  std::string targets;  ///< the statements of `find_target`
  std::string cases;    ///< those of the switch in `select`
};

/// `scopes` has the namespace of each of the model's selectors.
DispatchText cpp_dispatch(const Model& model, const std::vector<std::string>& scopes);

}  // namespace gemmsmith
