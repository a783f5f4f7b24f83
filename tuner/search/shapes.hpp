// Which shapes the search turns to, and in what order.
#pragma once

#include <span>
#include <vector>

#include "core/problem.hpp"

namespace gemmsmith {

/// All indices, such that any first few stand for the rest. The very first are also quick to run.
std::vector<std::size_t> representative_order(std::span<const Shape> shapes);

/// At most `count` new shapes around and between `own`, none of them larger than the largest, each with a count of 0.
/// The same shapes always give the same ones, so that a rerun finds their timings.
std::vector<Shape> shapes_nearby(const std::vector<Shape>& own, std::size_t count);

}  // namespace gemmsmith
