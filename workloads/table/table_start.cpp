#include "workloads/table/table_start.hpp"

#include <algorithm>

#include "core/size_headings.hpp"
#include "support/error.hpp"
#include "workloads/table/fields.hpp"

namespace gemmsmith {
namespace {

bool starts_with_three_numbers(const CsvRow& row) {
  const auto is_numeric = [](const std::string& field) {
    return !field.empty() && field.find_first_not_of("0123456789+-.,") == std::string::npos;
  };
  return row.fields.size() >= 3 && std::all_of(row.fields.begin(), row.fields.begin() + 3, is_numeric);
}

bool has_heading(const std::vector<std::string>& headings, std::string_view key) {
  return std::ranges::any_of(headings, [&](const std::string& heading) { return heading_key(heading) == key; });
}

std::optional<TableStart> find_header(CsvReader& reader, char delimiter) {
  constexpr int kMostTitleRows = 10'000;
  for (int i = 0; i < kMostTitleRows; ++i) {
    const CsvRow* row = reader.next();
    if (row == nullptr) break;
    // Under an unknown heading, the numbers could be in any order.
    if (starts_with_three_numbers(*row)) {
      return i == 0 ? std::optional(TableStart{delimiter, {}, {*row}}) : std::nullopt;
    }
    if (has_heading(row->fields, "m") && has_heading(row->fields, "n") && has_heading(row->fields, "k")) {
      return TableStart{delimiter, *row, {}};
    }
  }
  return std::nullopt;
}

std::optional<TableStart> start_with(char delimiter, LineReader lines) {
  constexpr std::size_t kMostFields = 50'000;
  CsvReader reader(lines, delimiter);
  std::optional<TableStart> start;
  try {
    start = find_header(reader, delimiter);
    for (std::size_t fields = 0; start && fields < kMostFields;) {
      const CsvRow* row = reader.next();
      if (row == nullptr || start->is_other_header(*row)) break;
      fields += row->fields.size();
      if (!start->repeats_header(*row)) start->first_rows.push_back(*row);
    }
  } catch (const InputError&) {
    // Either the delimiter is another, or reading the table will report this.
  }
  return start;
}

}  // namespace

bool TableStart::has_field(std::size_t position, const std::function<bool(std::string_view)>& test) const {
  return std::ranges::any_of(
      first_rows, [&](const CsvRow& row) { return !row.field(position).empty() && test(row.field(position)); });
}

bool TableStart::repeats_header(const CsvRow& row) const {
  return std::ranges::equal(row.fields, header.fields, {}, heading_key, heading_key);
}

bool TableStart::is_other_header(const CsvRow& row) const {
  const auto is_whole_number = [](const std::string& field) {
    return !field.empty() && std::ranges::all_of(field, is_digit);
  };
  return std::ranges::none_of(row.fields, is_whole_number) && !repeats_header(row) &&
         has_size_headings(fmt::to_string(fmt::join(row.fields, ",")));
}

std::optional<TableStart> find_table(const LineReader& lines) {
  // A further table may have another delimiter, so the first header wins.
  std::optional<TableStart> first;
  for (const char delimiter : {',', ';', '\t'}) {
    std::optional<TableStart> start = start_with(delimiter, lines.head_lines());
    if (start && (!first || start->header.line < first->header.line)) first = std::move(start);
    if (first && first->header.line == 1) break;
  }
  return first;
}

TableStart require_table(const LineReader& lines) {
  if (auto start = find_table(lines)) return std::move(*start);
  LineReader head = lines.head_lines();
  CsvReader reader(head, ',');
  const CsvRow* first = reader.next();
  if (first == nullptr) throw InputError("there are no shapes in it");
  throw InputError("line {}: expected a header with the columns m, n and k", first->line);
}

std::optional<std::string_view> benchmark_with_header(const std::vector<std::string>& headings) {
  if (has_heading(headings, "rocblasgflops")) return "rocblas-bench";
  if (has_heading(headings, "hipblasgflops")) return "hipblas-bench";
  if (has_heading(headings, "hipblasltgflops")) return "hipblaslt-bench";
  if (has_heading(headings, "provider") && has_heading(headings, "operationkind")) return "CUTLASS's profiler";
  return std::nullopt;
}

}  // namespace gemmsmith
