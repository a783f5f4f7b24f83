// What the tools add to the public description of a problem.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/data_type.hpp"
#include "support/json.hpp"

namespace gemmsmith {

/// The largest m, n, k or b.
inline constexpr std::int64_t kMaxDimension = 0x7fffffff;

/// A row of a matrix is read fastest if it starts at a multiple of the first, and needs narrow loads unless it starts
/// at one of the second.
inline constexpr std::int64_t kCacheLineBytes = 128, kWidestLoadBytes = 16;

/// Sizes are signed in arithmetic, and unsigned only where containers and OpenCL want them so.
constexpr std::size_t to_size(std::int64_t value) { return static_cast<std::size_t>(value); }

/// Throws an InputError unless the sizes lie between 1 and kMaxDimension, and the enumerations have known values.
void check_problem(const Problem& problem);

/// The rows and columns of a matrix as it lies in memory.
struct StoredShape {
  std::int64_t rows, columns;
};

StoredShape stored_a(const Problem& problem);
/// Weights in blocks are always [n,k], in rows of whole blocks.
StoredShape stored_b(const Problem& problem);
constexpr bool is_b_transposed(const Problem& problem) { return problem.trans_b || has_block_weights(problem.dtype); }

/// What makes a row of a workload stand for a range; see range.hpp.
struct Lengths {
  Varying varying;
  std::int64_t shortest;

  auto operator<=>(const Lengths&) const = default;
};

/// A problem as part of a workload.
struct Shape {
  Problem problem;
  std::int64_t count = 1;  ///< how often the application calls it; 0 for a shape that a tuning added
  std::string label = {};
  std::optional<Lengths> lengths = {};  ///< if so, `problem` is the longest, and `count` holds at each length
};

std::vector<Problem> problems_of(std::span<const Shape> shapes);
std::set<DataType> dtypes_of(std::span<const Shape> shapes);

void to_json(Json& json, const Problem& problem);
void from_json(const Json& json, Problem& problem);

}  // namespace gemmsmith
