#include "workloads/ranges.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "core/range.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/table/fields.hpp"

namespace gemmsmith {
namespace {

/// The sizes that have one range, or whole multiples of it.
struct Axis {
  std::int64_t first, last;
  Varying varying{.m = false};
};

bool is_multiple(const Axis& large, const Axis& small) {
  return large.first % small.first == 0 && large.last == large.first / small.first * small.last;
}

/// Leaves the last length of each range in the row.
std::vector<Axis> take_ranges(const ShapeTable& table, CsvRow& row) {
  std::vector<Axis> axes;
  for (const VaryingSize& size : kVaryingSizes) {
    const std::optional<std::size_t> position = table.position_in(row, {&size.name, 1});
    if (!position || row.field(*position).find("..") == std::string_view::npos) continue;
    std::string& text = row.fields[*position];
    Axis given{};
    std::tie(given.first, given.last) = located(fmt::format("{}: '{:.40}' is no range such as 1..256", size.name, text),
                                                [&] { return parse_range(text, kMaxDimension); });
    text = std::to_string(given.last);
    given.varying.*size.varies = true;
    if (given.first != given.last) axes.push_back(given);
  }
  return axes;
}

/// Each range joins the smallest that it is a multiple of.
std::vector<Axis> joined(const std::vector<Axis>& ranges) {
  std::vector<Axis> axes;
  for (const Axis& range : ranges) {
    const Axis& least = std::ranges::min(
        ranges, {}, [&](const Axis& each) { return is_multiple(range, each) ? each.first : INT64_MAX; });
    auto same = std::ranges::find_if(axes, [&](const Axis& each) { return is_multiple(least, each); });
    if (same == axes.end()) same = axes.insert(same, {least.first, least.last});
    for (const VaryingSize& size : kVaryingSizes) same->varying.*size.varies |= range.varying.*size.varies;
  }
  return axes;
}

}  // namespace

std::pair<std::int64_t, std::int64_t> parse_range(std::string_view text, std::int64_t max) {
  const std::size_t dots = text.find("..");
  const std::int64_t first = parse_whole(trimmed(text.substr(0, dots)), 1, max);
  const std::int64_t last =
      dots == std::string_view::npos ? first : parse_whole(trimmed(text.substr(dots + 2)), 1, max);
  if (first > last) throw InputError("it ends before it begins");
  return {first, last};
}

std::vector<Shape> shapes_in_row(const ShapeTable& table, CsvRow row) {
  const std::vector<Axis> axes = joined(take_ranges(table, row));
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
