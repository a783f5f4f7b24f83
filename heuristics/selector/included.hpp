// The selectors that come with gemmsmith, for those who name no model.
#pragma once

#include "heuristics/selector/model.hpp"

namespace gemmsmith {

/// The files of heuristics/selector/included as one model. Nobody chose its data types, so those that it lacks get the
/// generic choice and no error.
const Model& included_model();

}  // namespace gemmsmith
