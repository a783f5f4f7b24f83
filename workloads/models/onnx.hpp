// The GEMMs of an ONNX model, from the Python package in workloads/onnx_reader, which this program carries with it.
#pragma once

#include <filesystem>

#include "workloads/models/options.hpp"
#include "workloads/shape_list.hpp"

namespace gemmsmith {

/// Throws an InputError that says what to install, if no Python has the packages.
Workload onnx_shapes(const std::filesystem::path& path, const ModelOptions& options);

}  // namespace gemmsmith
