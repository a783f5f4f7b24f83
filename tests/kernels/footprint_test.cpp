#include "kernels/footprint.hpp"

#include <algorithm>
#include <set>

#include "support/random.hpp"
#include "tests/helpers/catch.hpp"

namespace gemmsmith::testing {

TEST_CASE("footprints overlap exactly where their lists of elements do") {
  Random random(1);
  const auto below = [&](std::uint64_t limit) { return static_cast<std::int64_t>(random() % limit); };
  const auto draw = [&](std::multiset<std::int64_t>& elements) {
    const StoredShape shape{1 + below(4), 1 + below(4)};
    const MatrixLayout layout{below(20), shape.columns + below(12), below(20)};
    const std::int64_t batches = 1 + below(3);
    for (std::int64_t i = 0; i < batches * shape.rows * shape.columns; ++i) {
      const std::int64_t row = i / shape.columns;
      elements.insert(layout.offset + row / shape.rows * layout.stride + row % shape.rows * layout.ld +
                      i % shape.columns);
    }
    return Footprint(layout, batches, shape);
  };
  for (int turn = 0; turn < 5000; ++turn) {
    std::multiset<std::int64_t> ours;
    std::multiset<std::int64_t> theirs;
    const Footprint one = draw(ours);
    const Footprint other = draw(theirs);
    const bool is_shared = std::ranges::any_of(ours, [&](std::int64_t element) { return theirs.contains(element); });
    REQUIRE(one.end() == *ours.rbegin() + 1);
    REQUIRE(one.has_overlapping_batches() == (std::ranges::adjacent_find(ours) != ours.end()));
    REQUIRE(one.overlaps(other) == is_shared);
    REQUIRE(one.in_bytes(kFloat16, 64).overlaps(other.in_bytes(kFloat16, 64)) == is_shared);
  }
}

}  // namespace gemmsmith::testing
