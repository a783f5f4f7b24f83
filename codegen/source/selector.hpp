// Spells a model out as a C++14 header, a C99 header or a Python module.
#pragma once

#include <string>

#include "codegen/source/syntax.hpp"
#include "heuristics/selector/model.hpp"

namespace gemmsmith {

inline constexpr const char* kDefaultNamespace = "gemm_selector";

/// Throws an InputError unless `name_space` is one or more usable identifiers joined by "::".
void check_namespace(const std::string& name_space);

/// In C, the namespace is the prefix of every name. Python has no use for it.
std::string selector_source(const Model& model, const std::string& name_space, Language language = Language::cpp);

}  // namespace gemmsmith
