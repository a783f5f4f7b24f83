// What a model's file leaves unsaid, since the code for its architecture knows it. architectures.json has that as data.
#pragma once

#include <optional>
#include <string>

#include "core/problem.hpp"
#include "support/json.hpp"

namespace gemmsmith {

/// The settings that a config.json of this model_type has unless it says otherwise; null for an unknown type.
const Json* usual_settings(const std::string& model_type);

struct GgufArchitecture {
  std::optional<Activation> activation = {};  ///< of the MLP, if it is known and we have it
  std::int64_t window_pattern = 0;  ///< every so many-th layer sees all keys, and the others a window; 0 if unknown
};

GgufArchitecture gguf_architecture(const std::string& name);

}  // namespace gemmsmith
