// The GEMMs of a model from the config.json of its Hugging Face folder. Its weights are not needed.
#pragma once

#include <string_view>

#include "workloads/models/options.hpp"
#include "workloads/shape_list.hpp"

namespace gemmsmith {

/// Throws an InputError that names the field, or the architectures that are known.
Workload hugging_face_shapes(std::string_view config, const ModelOptions& options);

}  // namespace gemmsmith
