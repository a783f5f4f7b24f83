// The part of a header that takes a device's name and a data type to a tree.
#pragma once

#include <string>
#include <vector>

#include "heuristics/selector/model.hpp"

namespace gemmsmith {

struct DispatchText {
  std::string targets;       ///< the statements of `detail::find_tuned`
  std::string kinds;         ///< those of `detail::kind_of`
  std::string without_chip;  ///< for a tree that is known only by a name that many chips report
  std::string cases;         ///< those of the switch in `select`
};

/// `scopes` has the namespace of each of the model's selectors.
DispatchText cpp_dispatch(const Model& model, const std::vector<std::string>& scopes);

/// The name of the header's function that makes the generic choices for this type.
constexpr const char* generic_function(DataType dtype) {
  return has_block_weights(dtype) ? "select_for_blocks" : "select";
}

}  // namespace gemmsmith
