// The names that manifests and models can use in expressions, grouped by when their values become known.
#pragma once

#include <string_view>

#include "core/device.hpp"
#include "core/expression.hpp"
#include "core/problem.hpp"

namespace gemmsmith {

/// Known when a tuning starts: the device's limits and the data type. Extensions are not listed; see `is_extension`.
Scope device_scope(const Device& device, DataType dtype);

/// Known when a selector is called.
Scope problem_scope(const Problem& problem);

/// Known only when a launch is planned, so rules cannot depend on these.
Scope layout_scope(const Problem& problem, const Layout& layout);

/// A name such as `cl_khr_fp16` is 1 if the device has that extension, and 0 otherwise.
inline bool is_extension(std::string_view name) { return name.starts_with("cl_"); }

/// Whether it is m, n, k or b.
bool is_size(std::string_view name);

}  // namespace gemmsmith
