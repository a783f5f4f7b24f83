// Spells a model out as a C++14 header. selector.hpp.in is the part that all headers share.
#pragma once

#include <string>

#include "heuristics/selector/model.hpp"

namespace gemmsmith {

inline constexpr const char* kDefaultNamespace = "gemm_selector";

/// Throws an InputError unless `name_space` is one or more usable identifiers joined by "::".
void check_namespace(const std::string& name_space);

std::string cpp_header(const Model& model, const std::string& name_space);

}  // namespace gemmsmith
