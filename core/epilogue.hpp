// What follows the product: a bias, an activation, a gate and a residual.
#pragma once

#include <array>
#include <string_view>

#include "core/data_type.hpp"

namespace gemmsmith {

/// In the order of the enumeration.
inline constexpr auto kActivationNames =
    std::to_array<std::string_view>({"none", "relu", "relu6", "gelu", "gelu_tanh", "silu", "clamp"});

constexpr std::string_view name_of(Activation activation) {
  return kActivationNames.at(static_cast<std::size_t>(activation));
}

/// Also knows the names that frameworks have for them. Throws an InputError that lists ours.
Activation parse_activation(std::string_view name);

/// Whether floats are worked on after the product. An integer bias is part of the 8-bit types' own arithmetic.
constexpr bool has_epilogue(const Problem& problem) {
  if (is_quantized(problem.dtype)) return problem.float_output;
  return problem.bias || problem.activation != Activation::none || problem.gate || problem.residual;
}

/// Whether it asks for an activation, a gate or a residual on a C of integers.
constexpr bool has_impossible_epilogue(const Problem& problem) {
  return !has_epilogue(problem) && (problem.activation != Activation::none || problem.gate || problem.residual);
}

/// Of C, the bias, the gate and the residual in an epilogue.
constexpr const Format& epilogue_format(DataType dtype) { return is_quantized(dtype) ? kFloat32 : info(dtype).c; }

Problem without_epilogue(Problem problem);

}  // namespace gemmsmith
