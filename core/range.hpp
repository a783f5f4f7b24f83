// Problems that differ only in a length, such as the number of tokens.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/problem.hpp"

namespace gemmsmith {

struct VaryingSize {
  char name;
  bool Varying::*varies;
  std::int64_t Problem::*size;
};

inline constexpr std::array<VaryingSize, 4> kVaryingSizes{{{'m', &Varying::m, &Problem::m},
                                                           {'n', &Varying::n, &Problem::n},
                                                           {'k', &Varying::k, &Problem::k},
                                                           {'b', &Varying::b, &Problem::b}}};

/// Such as "mn".
std::string letters_of(const Varying& varying);
Varying parse_varying(std::string_view letters);

struct Range {
  Problem problem;  ///< at the longest length
  Varying varying = {};
  std::int64_t shortest = 1;

  auto operator<=>(const Range&) const = default;

  /// Throws an InputError unless some sizes vary, and those are whole multiples of the smallest, which is the length.
  void check() const;
  [[nodiscard]] std::int64_t longest() const { return length_of(problem); }
  [[nodiscard]] std::int64_t length_of(const Problem& member) const;
  [[nodiscard]] Problem at(std::int64_t length) const;
  [[nodiscard]] bool contains(const Problem& other) const;
  /// Whether all its problems can share one packed B.
  [[nodiscard]] bool has_one_rhs() const { return problem.rhs_constant && !varying.n && !varying.k && !varying.b; }

  /// Its ends, and between them the powers of two and the lengths halfway between those.
  [[nodiscard]] std::vector<std::int64_t> sampled_lengths() const;

  /// Such as "1..256".
  [[nodiscard]] std::string lengths_text() const;
  /// Such as "3..768", or "64" for a size that does not vary.
  [[nodiscard]] std::string text_of(const VaryingSize& size) const;
  /// The first size that equals the length, and another that varies in terms of that one, such as "n" or "3*n".
  [[nodiscard]] const VaryingSize& length_size() const;
  [[nodiscard]] std::string relation_of(const VaryingSize& size) const;
  /// Such as "1..256 x 384 x 384 bias".
  [[nodiscard]] std::string text() const;
};

/// Of a shape that has lengths.
Range range_of(const Shape& shape);

/// Those of `shapes` that have lengths.
std::vector<Shape> ranges_among(std::vector<Shape> shapes);

/// With each range replaced by its sampled lengths.
std::vector<Shape> with_ranges_sampled(const std::vector<Shape>& shapes);

/// 1 if one of the ranges has a constant B, since a layer then wants one packed copy for all lengths.
std::optional<std::size_t> usual_packings(const std::vector<Shape>& ranges);

}  // namespace gemmsmith
