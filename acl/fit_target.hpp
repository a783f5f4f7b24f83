// Tells the fit what Arm Compute Library can express: the kernels that it has, and the tests that an .mlgo file can
// make.
#pragma once

#include <optional>

#include "acl/mlgo_text.hpp"
#include "heuristics/fit/fit_tree.hpp"

namespace gemmsmith {

/// For a tree that becomes the library's source.
const FitTarget& acl_source_target();
/// For a tree that becomes an .mlgo file.
const FitTarget& mlgo_target();

/// Nothing if an .mlgo file cannot ask that.
std::optional<MlgoTest> mlgo_test(const Expression& test);

/// The library ignores a file that asks for its native float kernel, and the format lacks the matrix unit's.
bool mlgo_can_choose(const AclLeaf& leaf, DataType dtype);

}  // namespace gemmsmith
