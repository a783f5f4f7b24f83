// Writes a model as the tables of CLMatMul, in which Arm Compute Library looks up the nearest shape.
#pragma once

#include "acl/export.hpp"

namespace gemmsmith {

/// Each shape that was timed is a row, with the tree's choice for it. `target` is as for `served_trees`.
AclFile acl_matmul_tables(const Model& model, const std::string& target);

}  // namespace gemmsmith
