#include "workloads/shape_list.hpp"

#include <algorithm>

#include "core/range.hpp"
#include "support/error.hpp"
#include "workloads/table/shape_table.hpp"

namespace gemmsmith {

std::uint32_t ShapeList::add(const Shape& shape) {
  const auto [entry, is_new] = index_of_.try_emplace({shape.problem, shape.lengths}, shapes_.size());
  if (!is_new) {
    std::int64_t& count = shapes_[entry->second].count;
    count = std::min(count + shape.count, kMaxCount);
    return entry->second;
  }
  shapes_.push_back(shape);
  Shape untyped{.problem = shape.problem, .lengths = shape.lengths};
  untyped.problem.dtype = DataType::f32;
  counted_.emplace(untyped.problem, untyped.lengths);
  for (const Shape& sample : with_ranges_sampled({untyped})) counted_.emplace(sample.problem, std::nullopt);
  if (counted_.size() > kMaxShapes) throw InputError("more than the limit of {} different shapes", kMaxShapes);
  return entry->second;
}

std::vector<Shape> merge_repeats(const std::vector<Shape>& shapes) {
  ShapeList merged;
  for (const Shape& shape : shapes) merged.add(shape);
  return merged.shapes();
}

}  // namespace gemmsmith
