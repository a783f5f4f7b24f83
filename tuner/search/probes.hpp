// The few shapes on which new configurations are tried first.
#pragma once

#include <vector>

#include "kernels/spec/problem.hpp"

namespace gemmsmith {

/// How differently two problems are likely to rank configurations.
double distance(const Problem& one, const Problem& other);

/// At most `count` shapes such that every shape has a similar one among them, preferring those that are quick to run.
std::vector<std::size_t> choose_probes(const std::vector<Shape>& shapes, std::size_t count);

}  // namespace gemmsmith
