// What a fit may use if its tree is for Arm Compute Library: the kernels that the library has, and for an .mlgo file
// the tests that it can make.
#pragma once

#include <optional>
#include <vector>

#include "core/timings.hpp"
#include "heuristics/acl/mlgo_text.hpp"
#include "heuristics/fit/features.hpp"
#include "heuristics/model/model.hpp"

namespace gemmsmith {

/// Nothing if an .mlgo file cannot ask that.
std::optional<MlgoTest> mlgo_test(const Expression& test);

/// Those whose tests an .mlgo file can make.
const std::vector<Feature>& mlgo_features();

/// A condition within which `guard` holds and that an .mlgo file can test, for as many batches as `batches`; nothing
/// if there is none.
std::optional<Expression> mlgo_guard(const Expression& guard, std::int64_t batches);

/// The library ignores a file that asks for its native float kernel, and the format lacks the matrix unit's.
bool mlgo_can_choose(const AclLeaf& leaf, DataType dtype);

/// Legal for every problem, in every data type: of the library's own kernels, or of ours.
const KernelChoice& acl_generic_choice(bool of_its_own_kernels);

/// Only the configurations that the library can run; and only its own, if they were timed.
Timings runnable_by_acl(const Timings& timings, bool from_mlgo);

}  // namespace gemmsmith
