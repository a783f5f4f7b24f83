#include "database/shape_table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/problem_fields.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

constexpr std::int64_t kMaxCount = 1'000'000'000'000;

/// In lower case, with underscores for spaces and hyphens.
std::string normalised(std::string_view text) {
  std::string word = lower_case(std::string(text));
  std::ranges::replace_if(
      word, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
  return word;
}

/// The column that a heading names; empty for one that does not describe a shape.
std::string column_named(const std::string& heading) {
  static const std::map<std::string, std::string> columns = [] {
    std::map<std::string, std::string> all{
        {"batch", "b"},        {"batches", "b"},          {"batchsize", "b"},        {"batchcount", "b"},
        {"datatype", "dtype"}, {"transposea", "trans_a"}, {"transposeb", "trans_b"}, {"count", "count"},
        {"calls", "count"},    {"label", "label"}};
    for (const ProblemField& field : kProblemFields) all.emplace(heading_key(field.name), field.name);
    return all;
  }();
  const auto found = columns.find(heading_key(heading));
  return found != columns.end() ? found->second : "";
}

bool parse_flag(std::string_view text, bool usual) {
  if (const auto value = as_flag(text)) return *value;
  if (!usual && normalised(text) == "t") return true;  // a transpose as in BLAS, or true as in R
  throw InputError("'{:.40}' is neither true nor false; write 1 or 0", text);
}

void read_field(const ProblemField& field, std::string_view text, Problem& problem) {
  switch (field.kind()) {
    case ProblemField::Kind::size: return field.set(problem, parse_whole(text, 1, kMaxDimension));
    case ProblemField::Kind::flag: return field.set(problem, parse_flag(text, field.get({}) != 0));
    case ProblemField::Kind::name:
      // A row without a data type may stand for several, so `dtype_in` reads that.
      if (field.is_of_epilogue) field.set_name(problem, normalised(text));
  }
}

bool starts_with_three_numbers(const CsvRow& row) {
  const auto is_numeric = [](const std::string& field) {
    return !field.empty() && field.find_first_not_of("0123456789+-.,") == std::string::npos;
  };
  return row.fields.size() >= 3 && std::all_of(row.fields.begin(), row.fields.begin() + 3, is_numeric);
}

bool is_header(const CsvRow& row) {
  const auto has = [&](const char* column) {
    return std::any_of(row.fields.begin(), row.fields.end(), [&](auto& field) { return heading_key(field) == column; });
  };
  return has("m") && has("n") && has("k");
}

}  // namespace

std::string heading_key(std::string_view heading) {
  std::string key = normalised(heading);
  std::erase_if(key, [](char letter) { return std::string_view("_()[]").find(letter) != std::string_view::npos; });
  return key;
}

ShapeTable::ShapeTable(std::string_view text) {
  std::exception_ptr fault;
  for (const char delimiter : {',', ';', '\t'}) {
    std::vector<CsvRow> rows;
    try {
      rows = read_csv(text, delimiter);
    } catch (const InputError&) {
      if (!fault) fault = std::current_exception();
    }
    const auto first_data = std::find_if(rows.begin(), rows.end(), starts_with_three_numbers);
    if (const auto header = std::find_if(rows.begin(), first_data, is_header); header != first_data) {
      take(*header, {header + 1, rows.end()});
      return;
    }
    // Under an unknown heading, the numbers could be in any order.
    if (!rows.empty() && first_data == rows.begin()) rows_ = std::move(rows);
  }
  columns_ = {{"m", 0}, {"n", 1}, {"k", 2}, {"b", 3}};
  if (!rows_.empty()) return;
  if (fault) std::rethrow_exception(fault);
  const std::vector<CsvRow> rows = read_csv(text, ',');
  if (rows.empty()) throw InputError("there are no shapes in it");
  throw InputError("line {}: expected a header with the columns m, n and k", rows.front().line);
}

void ShapeTable::take(const CsvRow& header, std::span<CsvRow> rows) {
  header_ = header;
  for (std::size_t i = 0; i < header.fields.size(); ++i) {
    const std::string column = column_named(header.fields[i]);
    if (!column.empty() && !columns_.emplace(column, i).second) {
      throw InputError("line {}: two columns give {}", header.line, column);
    }
  }
  rows_.clear();
  for (CsvRow& row : rows) {
    // Files that were joined with cat repeat their header.
    const auto is_alike = [](const std::string& x, const std::string& y) { return heading_key(x) == heading_key(y); };
    if (!std::ranges::equal(row.fields, header.fields, is_alike)) rows_.push_back(std::move(row));
  }
  if (rows_.empty()) throw InputError("there are no shapes under the header");
}

bool ShapeTable::describes_shape(std::size_t position) const {
  return std::any_of(columns_.begin(), columns_.end(), [&](const auto& column) { return column.second == position; });
}

std::string_view ShapeTable::field(const CsvRow& row, const std::string& column) const {
  const auto found = columns_.find(column);
  return found != columns_.end() ? row.field(found->second) : "";
}

Shape ShapeTable::shape_in(const CsvRow& row) const {
  const std::size_t width = std::max(header_.fields.size(), columns_.size());
  for (std::size_t i = width; i < row.fields.size(); ++i) {
    if (!row.fields[i].empty()) throw InputError("has {} fields, but there are {} columns", i + 1, width);
  }
  Shape shape{.problem = {}, .label = text_of_csv_field(field(row, "label"))};
  for (const ProblemField& each : kProblemFields) {
    const std::string_view text = field(row, std::string(each.name));
    if (each.is_required || !text.empty()) located(each.name, [&] { read_field(each, text, shape.problem); });
  }
  if (const std::string_view count = field(row, "count"); !count.empty()) {
    shape.count = located("count", [&] { return parse_whole(count, 0, kMaxCount); });
  }
  return shape;
}

std::optional<DataType> ShapeTable::dtype_in(const CsvRow& row) const {
  const std::string_view text = field(row, "dtype");
  return text.empty() ? std::nullopt : std::optional(parse_data_type(normalised(text)));
}

std::int64_t parse_whole(std::string_view text, std::int64_t min, std::int64_t max) {
  if (text.empty()) throw InputError("a number is missing");
  std::string number(text.substr(text.starts_with('+') ? 1 : 0));
  std::replace(number.begin(), number.end(), ',', '.');
  const std::size_t point = number.find('.');
  const bool is_group = number.size() == 3 && number[0] == '0' && point == std::string::npos;  // as in 1,024
  if (is_group || (point <= 3 && number.size() == point + 4)) {
    throw InputError("'{}' may come from a thousands separator; write digits only", text);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  const bool is_whole = error == std::errc() && end == number.data() + number.size() && value == std::floor(value);
  if (!is_whole || value < static_cast<double>(min) || value > static_cast<double>(max)) {
    throw InputError("'{:.40}' is not a whole number from {} to {}", text, min, max);
  }
  return static_cast<std::int64_t>(value);
}

std::optional<bool> as_flag(std::string_view text) {
  const std::string word = normalised(text);
  if (word == "1" || word == "1.0" || word == "1,0" || word == "true" || word == "yes" || word == "y") return true;
  if (word == "0" || word == "0.0" || word == "0,0" || word == "false" || word == "no" || word == "n") return false;
  return std::nullopt;
}

}  // namespace gemmsmith
