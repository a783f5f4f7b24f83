// What the user says about a model's inputs.
#pragma once

#include <string>
#include <vector>

namespace gemmsmith {

/// Each text is NAME=VALUE, as on the command line.
struct ModelOptions {
  std::vector<std::string> dims = {}, inputs = {}, values = {};
  bool profiles = false;  ///< runs it once

  [[nodiscard]] bool has_onnx_options() const { return profiles || !inputs.empty() || !values.empty(); }
};

}  // namespace gemmsmith
