#include "workloads/ranges.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/range.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

/// The sizes that have one range.
struct Axis {
  std::int64_t first, last;
  Varying varying{.m = false};
};

std::int64_t parse_end(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return parse_whole(text, 1, kMaxDimension);
}

Axis parse_axis(std::string_view text, std::size_t dots) {
  const Axis axis{parse_end(text.substr(0, dots)), parse_end(text.substr(dots + 2))};
  if (axis.first > axis.last) throw InputError("it ends before it begins");
  return axis;
}

/// Leaves the last length of each range in the row.
std::vector<Axis> take_axes(const ShapeTable& table, CsvRow& row) {
  std::vector<Axis> axes;
  for (const VaryingSize& size : kVaryingSizes) {
    const std::string column{size.name};
    const std::string_view text = table.has(column) ? row.field(table.position_of(column)) : "";
    const std::size_t dots = text.find("..");
    if (dots == std::string_view::npos) continue;
    const Axis given = located(fmt::format("{}: '{:.40}' is no range such as 1..256", column, text),
                               [&] { return parse_axis(text, dots); });
    row.fields[table.position_of(column)] = std::to_string(given.last);
    if (given.first == given.last) continue;
    auto same = std::ranges::find_if(
        axes, [&](const Axis& each) { return each.first == given.first && each.last == given.last; });
    if (same == axes.end()) same = axes.insert(same, given);
    same->varying.*size.varies = true;
  }
  return axes;
}

}  // namespace

std::vector<Shape> shapes_in_row(const ShapeTable& table, CsvRow row) {
  const std::vector<Axis> axes = take_axes(table, row);
  std::vector<Shape> shapes{table.shape_in(row)};
  if (axes.empty()) return shapes;
  shapes.front().lengths = {axes.front().varying, axes.front().first};
  for (const auto& [first, last, varying] : std::span(axes).subspan(1)) {
    const std::int64_t middle = std::llround(std::sqrt(static_cast<double>(first * last)));
    for (const Shape& shape : std::exchange(shapes, {})) {
      for (const std::int64_t held : std::set{first, middle, last}) {
        shapes.emplace_back(shape).problem = Range{shape.problem, varying}.at(held);
      }
    }
  }
  return shapes;
}

}  // namespace gemmsmith
