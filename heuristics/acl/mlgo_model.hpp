// An .mlgo file as a model, which names for each problem the kernel that the library would build from that file.
#pragma once

#include <string_view>

#include "heuristics/model/model.hpp"

namespace gemmsmith {

/// Where the library would take its default block sizes, the choice is `acl_stock`. Throws an InputError.
Model model_from_mlgo(std::string_view text);

}  // namespace gemmsmith
