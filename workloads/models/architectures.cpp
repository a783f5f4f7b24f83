#include "workloads/models/architectures.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/epilogue.hpp"
#include "support/files.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_architectures();

namespace {

const Json& architectures() {
  static const Json all = parse_json(embedded_architectures().front().content);
  return all;
}

}  // namespace

const Json* usual_settings(const std::string& model_type) {
  const Json& types = architectures().at("model_types");
  return types.contains(model_type) ? &types.at(model_type) : nullptr;
}

GgufArchitecture gguf_architecture(const std::string& name) {
  const auto is_it = [&](const std::string& pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
  };
  GgufArchitecture found{.window_pattern = architectures().at("gguf_window_patterns").value(name, 0)};
  for (const auto& entry : architectures().at("gguf_activations").items()) {
    if (std::ranges::any_of(entry.value().get<std::vector<std::string>>(), is_it)) {
      found.activation = parse_activation(entry.key());
    }
  }
  return found;
}

}  // namespace gemmsmith
