#include "workloads/shapes_csv.hpp"

#include <algorithm>
#include <set>

#include "core/epilogue.hpp"
#include "core/problem_fields.hpp"
#include "core/range.hpp"
#include "support/error.hpp"
#include "workloads/ranges.hpp"

namespace gemmsmith {
namespace {

/// A heading that was meant as a count or a transpose would otherwise tune the wrong problem without a word.
std::vector<std::string> notes_on_columns(const ShapeTable& table) {
  constexpr std::size_t kMostNamed = 5;
  std::vector<std::string> ignored;
  const std::vector<std::string>& headings = table.header().fields;
  for (std::size_t i = 0; i < headings.size(); ++i) {
    if (!table.describes_shape(i) && !headings[i].empty()) ignored.push_back(fmt::format("'{:.40}'", headings[i]));
  }
  if (ignored.empty()) return {};
  const std::string more = ignored.size() > kMostNamed ? fmt::format(" and {} more", ignored.size() - kMostNamed) : "";
  ignored.resize(std::min(ignored.size(), kMostNamed));
  return {fmt::format("columns that describe no shape are ignored: {}{}", fmt::join(ignored, ", "), more)};
}

}  // namespace

Workload parse_shapes_csv(std::string_view text, const std::vector<DataType>& dtypes) {
  const ShapeTable table(text);
  std::vector<Shape> shapes;
  std::set<Problem> different;
  for (const CsvRow& row : table.rows()) {
    located(fmt::format("line {}", row.line), [&] {
      const std::vector<Shape> of_row = shapes_in_row(table, row);
      for (const Shape& shape : with_ranges_sampled(of_row)) different.insert(shape.problem);
      if (different.size() > kMaxShapes) throw InputError("more than the limit of {} different shapes", kMaxShapes);
      const std::optional<DataType> own = table.dtype_in(row);
      for (const Shape& shape : of_row) {
        for (const DataType dtype : own ? std::vector{*own} : dtypes) shapes.emplace_back(shape).problem.dtype = dtype;
      }
    });
  }
  return {shapes, notes_on_columns(table)};
}

std::string shapes_csv(const std::vector<Shape>& shapes) {
  const std::vector<ProblemField> sizes = fields_of_kind(ProblemField::Kind::size);
  const std::vector<ProblemField> flags = fields_of_kind(ProblemField::Kind::flag);
  const auto shows_epilogue = [](const Shape& shape) { return shape.problem != without_epilogue(shape.problem); };
  const auto last = std::ranges::any_of(shapes, shows_epilogue) ? epilogue_fields() : std::vector<ProblemField>();
  std::string text = fmt::format("{},count,dtype,{},label{}{}\n", field_names(sizes), field_names(flags),
                                 last.empty() ? "" : ",", field_names(last));
  for (const auto& [problem, count, label, lengths] : shapes) {
    for (const VaryingSize& each : kVaryingSizes) {
      if (lengths && lengths->varying.*each.varies) text += fmt::format("{}..", lengths->shortest);
      text += fmt::format("{},", problem.*each.size);
    }
    text += fmt::format("{},{},", count, name_of(problem.dtype));
    for (const ProblemField& flag : flags) text += fmt::format("{},", flag.get(problem));
    text += csv_text(label);
    for (const ProblemField& field : last) {
      text += ',' +
              (field.kind() == ProblemField::Kind::name ? field.get_name(problem) : std::to_string(field.get(problem)));
    }
    text += '\n';
  }
  return text;
}

}  // namespace gemmsmith
