#include "kernels/work_group.hpp"

#include <algorithm>

namespace gemmsmith {

Extent compute_work_group(const Extent& grid) {
  constexpr std::int64_t kItems = 64;
  Extent size{1, 1, 1};
  // The axes take turns to double, so that a group shares both rows and columns.
  for (std::int64_t turn = 1; turn < kItems; turn *= 2) {
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
      if (size[0] * size[1] * size[2] < kItems && size[axis] * 2 <= grid[axis]) size[axis] *= 2;
    }
  }
  return size;
}

Extent shrink_work_group(Extent size, const Extent& max_sizes, std::int64_t max_total) {
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    while (size[axis] > std::max<std::int64_t>(max_sizes[axis], 1)) size[axis] /= 2;
  }
  while (size[0] * size[1] * size[2] > std::max<std::int64_t>(max_total, 1)) {
    *std::max_element(size.begin(), size.end()) /= 2;
  }
  return size;
}

}  // namespace gemmsmith
