// What the tools add to the public description of a problem.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/data_type.hpp"
#include "support/json.hpp"

namespace gemmsmith {

/// The largest m, n, k or b.
inline constexpr std::int64_t kMaxDimension = 0x7fffffff;

/// Sizes are signed in arithmetic, and unsigned only where containers and OpenCL want them so.
constexpr std::size_t to_size(std::int64_t value) { return static_cast<std::size_t>(value); }

/// Throws an InputError unless all lie between 1 and kMaxDimension.
void check_sizes(const Problem& problem);

/// A problem as part of a workload.
struct Shape {
  Problem problem;
  std::int64_t count = 1;  ///< how often the application calls it; 0 for a shape that a tuning added nearby
  std::string label = {};
};

std::vector<Problem> problems_of(std::span<const Shape> shapes);

void to_json(Json& json, const Problem& problem);
void from_json(const Json& json, Problem& problem);

}  // namespace gemmsmith
