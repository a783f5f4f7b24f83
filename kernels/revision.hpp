// A family's revision says which timings belong together. It is a digest of what runs: the sources without their
// comments and white space, and the parts of the manifest that build and launch them.
#pragma once

#include <string>
#include <string_view>

#include "core/family.hpp"

namespace gemmsmith {

/// Sets `revision`, `own_revision` and `aliases`, once all else has been read from `manifest`.
void assign_revision(Family& family, const Json& manifest);

/// Gives a family that was read from stored files the revision that it was stored under.
void restore_revision(Family& family, const std::string& stored);

/// OpenCL C without its comments, and without the white space that has no meaning.
std::string bare_code(std::string_view source);

}  // namespace gemmsmith
