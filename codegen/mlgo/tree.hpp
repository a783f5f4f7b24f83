// One tree of ours is several in an .mlgo file: one chooses the kernel type, and one for each type its block sizes.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "heuristics/targets/acl.hpp"

namespace gemmsmith {

/// The kind of each tree, such as "gemm-type", and the lines of its nodes. Throws an InputError if the library lacks
/// one of the tests or configurations.
std::vector<std::pair<std::string, std::string>> mlgo_trees(const TunedTree& selector);

}  // namespace gemmsmith
