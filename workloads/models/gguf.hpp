// The GEMMs of a transformer from the tensors of its GGUF file, as llama.cpp names them.
#pragma once

#include <filesystem>

#include "workloads/models/gguf_header.hpp"
#include "workloads/models/options.hpp"
#include "workloads/shape_list.hpp"

namespace gemmsmith {

/// With the other parts of a model that is split.
GgufHeader read_gguf(const std::filesystem::path& path);

Workload gguf_shapes(const GgufHeader& header, const ModelOptions& options);

}  // namespace gemmsmith
