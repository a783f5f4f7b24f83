// Why a shape is among some timings. It is told by the count and the label, so it goes wherever the shape goes: into
// the database, an export and a merge.
#pragma once

#include <span>
#include <string>

#include "core/problem.hpp"

namespace gemmsmith {

enum class Origin : std::uint8_t {
  workload,  ///< the application runs it
  nearby,    ///< a tuning drew it around those, or within their ranges
  domain,    ///< a tuning drew it from a domain, without regard to the workload
};

Origin origin_of(const Shape& shape);

/// The shape for a problem that a tuning drew from the domain with this text.
Shape drawn_from(const std::string& domain, const Problem& problem);

/// The text of the domain that most of `shapes` were drawn from, or else of the `ranges`. Empty if there is neither.
std::string domain_of(std::span<const Shape> shapes, std::span<const Shape> ranges);

}  // namespace gemmsmith
