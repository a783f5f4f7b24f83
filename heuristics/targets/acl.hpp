// What Arm Compute Library (ACL) can run, and what it can ask about a problem, when it reads an .mlgo file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/timings.hpp"
#include "heuristics/fit/features.hpp"
#include "heuristics/model/model.hpp"

namespace gemmsmith {

/// A configuration as an .mlgo file spells it.
struct AclLeaf {
  std::string kind;                  ///< "native", "reshaped" or "reshaped-only-rhs"
  std::vector<std::int64_t> values;  ///< in the file's order; with an image, the last is 1

  bool operator==(const AclLeaf&) const = default;
};

/// A test as an .mlgo file spells it: the feature is at most the threshold.
struct AclTest {
  std::string feature;
  double threshold;

  bool operator==(const AclTest&) const = default;
};

/// Nothing for a data type that the format lacks.
std::optional<std::string_view> acl_type_name(DataType dtype);

/// Nothing if ACL would ignore or replace it.
std::optional<AclLeaf> acl_leaf(const Config& config, DataType dtype);

/// Tests that all hold exactly where `condition` does; nothing if ACL cannot ask that.
std::optional<std::vector<AclTest>> acl_tests(const Expression& condition);

/// Those whose tests ACL can make.
const std::vector<Feature>& acl_features();

/// Legal for every problem, in every data type.
const KernelChoice& acl_generic_choice();

/// Without the configurations that ACL cannot run.
Timings runnable_by_acl(const Timings& timings);

/// Limits on the sizes, within which `guard` holds, for as many batches as `batches`; nothing if there are none.
std::optional<Expression> acl_guard(const Expression& guard, std::int64_t batches);

}  // namespace gemmsmith
