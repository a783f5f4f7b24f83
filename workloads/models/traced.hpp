// The shapes of a Hugging Face model as transformers runs it, which workloads/transformers_reader finds out.
#pragma once

#include "workloads/models/model_config.hpp"
#include "workloads/models/transformer.hpp"

namespace gemmsmith {

/// `text` is the config.json. Throws Unsupported, with the cause, if transformers is missing or cannot run the model.
Workload traced_shapes(std::string_view text, const ModelOptions& options);

/// The same from what the reader printed.
Workload shapes_of_trace(std::string_view trace, const ModelConfig& config, const ModelOptions& options);

}  // namespace gemmsmith
