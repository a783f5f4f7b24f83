// The GEMMs of a Hugging Face model, from its config.json alone.
#pragma once

#include <functional>
#include <string_view>

#include "workloads/models/traced.hpp"

namespace gemmsmith {

using Tracer = std::function<Workload(std::string_view text, const ModelOptions& options)>;

/// `trace` gets the architectures that architectures.json lacks. If it throws Unsupported, their shapes are guessed.
Workload hugging_face_shapes(std::string_view text, const ModelOptions& options, const Tracer& trace = traced_shapes);

}  // namespace gemmsmith
