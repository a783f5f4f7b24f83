// What each reader of shapes gives.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/problem.hpp"

namespace gemmsmith {

struct Workload {
  std::vector<Shape> shapes;              ///< in the order in which they first appear
  std::vector<std::string> notes = {};    ///< on what could not be taken as it stands
  std::vector<std::uint32_t> order = {};  ///< of a table, whose rows may repeat: each as an index into `shapes`
};

/// Shapes whose repeats add up in the `count` of the first.
class ShapeList {
 public:
  /// Returns its index. Throws an InputError at the limit on different shapes.
  std::uint32_t add(const Shape& shape);

  [[nodiscard]] const std::vector<Shape>& shapes() const { return shapes_; }

 private:
  using Key = std::pair<Problem, std::optional<Lengths>>;

  std::vector<Shape> shapes_;
  std::map<Key, std::uint32_t> index_of_;
  std::set<Key> counted_;  ///< towards the limit: ranges and their samples, whatever the data type
};

std::vector<Shape> merge_repeats(const std::vector<Shape>& shapes);

}  // namespace gemmsmith
