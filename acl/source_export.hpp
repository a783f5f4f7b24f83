// Writes a model as C++ in the form of Arm Compute Library's own selectors, to be pasted into its sources.
#pragma once

#include "acl/export.hpp"

namespace gemmsmith {

/// `target` is as for `mlgo_file`. Throws an InputError if a tree has a configuration that the library lacks.
AclFile acl_source(const Model& model, const std::string& target);

}  // namespace gemmsmith
