#include "workloads/shapes_csv.hpp"

#include <algorithm>

#include "core/epilogue.hpp"
#include "core/problem_fields.hpp"
#include "core/range.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/ranges.hpp"

namespace gemmsmith {
namespace {

/// A heading that was meant as a count or a transpose would otherwise tune the wrong problem without a word.
std::vector<std::string> notes_on_columns(const ShapeTable& table) {
  std::vector<std::string> ignored;
  const std::vector<std::string>& headings = table.header().fields;
  for (std::size_t i = 0; i < headings.size(); ++i) {
    if (!table.describes_shape(i) && !headings[i].empty()) ignored.push_back(headings[i]);
  }
  std::vector<std::string> notes = table.notes();
  if (!ignored.empty()) notes.push_back("columns that describe no shape are ignored: " + quoted_list(ignored));
  return notes;
}

}  // namespace

Workload read_shapes_csv(LineReader& lines, const std::vector<DataType>& dtypes) {
  constexpr std::size_t kMostRows = 12'000'000;
  constexpr std::size_t kMostTables = 100;
  ShapeList list;
  std::vector<std::uint32_t> order;
  std::vector<std::string> notes;
  for (std::size_t tables = 0; tables < kMostTables; ++tables) {
    ShapeTable table(lines);
    const bool has_more = table.for_each_row([&](const CsvRow& row) {
      if (order.size() >= kMostRows * dtypes.size()) throw InputError("more than the limit of {} rows", kMostRows);
      for (Shape& shape : shapes_in_row(table, row)) {
        const std::optional<DataType> own = table.dtype_in(row);
        for (const DataType dtype : own ? std::vector{*own} : dtypes) {
          shape.problem.dtype = dtype;
          order.push_back(list.add(shape));
        }
      }
    });
    std::ranges::copy(notes_on_columns(table), std::back_inserter(notes));
    if (!has_more) return {list.shapes(), notes, std::move(order)};
  }
  throw InputError("line {}: more than the limit of {} tables", lines.number() + 1, kMostTables);
}

std::string shapes_csv(const std::vector<Shape>& shapes) {
  const std::vector<ProblemField> sizes = fields_of_kind(ProblemField::Kind::size);
  const std::vector<ProblemField> flags = fields_of_kind(ProblemField::Kind::flag);
  const auto shows_epilogue = [](const Shape& shape) { return shape.problem != without_epilogue(shape.problem); };
  const auto last = std::ranges::any_of(shapes, shows_epilogue) ? epilogue_fields() : std::vector<ProblemField>();
  std::string text = fmt::format("{},count,dtype,{},label{}{}\n", field_names(sizes), field_names(flags),
                                 last.empty() ? "" : ",", field_names(last));
  for (const Shape& shape : shapes) {
    const auto& [problem, count, label, lengths] = shape;
    for (const VaryingSize& each : kVaryingSizes) {
      text += (lengths ? range_of(shape).text_of(each) : std::to_string(problem.*each.size)) + ',';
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
