#include "core/epilogue.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"

namespace gemmsmith {

Activation parse_activation(std::string_view name) {
  static const std::map<std::string_view, Activation> other_names{{"identity", Activation::none},
                                                                  {"linear", Activation::none},
                                                                  {"swish", Activation::silu},
                                                                  {"gelu_new", Activation::gelu_tanh},
                                                                  {"gelu_pytorch_tanh", Activation::gelu_tanh}};
  if (other_names.contains(name)) return other_names.at(name);
  const auto* found = std::ranges::find(kActivationNames, name);
  if (found != kActivationNames.end()) return static_cast<Activation>(found - kActivationNames.begin());
  throw InputError("unknown activation '{:.40}'; use one of {}", name, fmt::join(kActivationNames, ", "));
}

Problem without_epilogue(Problem problem) {
  problem.bias = problem.gate = problem.residual = problem.float_output = false;
  problem.activation = Activation::none;
  return problem;
}

}  // namespace gemmsmith
