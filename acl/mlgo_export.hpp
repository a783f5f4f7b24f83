// Writes a model as the .mlgo file that Arm Compute Library and Arm NN load at run time.
#pragma once

#include "acl/export.hpp"

namespace gemmsmith {

/// `target` is the name that the library has for a GPU, such as "g710". If it is empty, each device of the model
/// serves its own. Throws an InputError if a tree has a test or a configuration that the library lacks.
AclFile mlgo_file(const Model& model, const std::string& target);

}  // namespace gemmsmith
