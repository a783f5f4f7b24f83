#include "tuner/workload/shapes_csv.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "database/csv.hpp"
#include "kernels/spec/error.hpp"

namespace gemmsmith {
namespace {

constexpr std::int64_t kMaxCount = 1'000'000'000'000;

/// The position of each known column.
using Columns = std::map<std::string, std::size_t>;

/// In lower case, with underscores for spaces and hyphens.
std::string normalised(std::string text) {
  for (char& letter : text) {
    letter = letter == ' ' || letter == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

/// The column that a heading names; empty for one that we do not read.
std::string column_named(const std::string& heading) {
  static const std::map<std::string, std::string> columns{{"m", "m"},
                                                          {"n", "n"},
                                                          {"k", "k"},
                                                          {"b", "b"},
                                                          {"batch", "b"},
                                                          {"batches", "b"},
                                                          {"batchsize", "b"},
                                                          {"batchcount", "b"},
                                                          {"dtype", "dtype"},
                                                          {"datatype", "dtype"},
                                                          {"transa", "trans_a"},
                                                          {"transb", "trans_b"},
                                                          {"rhsconstant", "rhs_constant"},
                                                          {"count", "count"},
                                                          {"label", "label"}};
  std::string key = normalised(heading);
  std::erase(key, '_');
  return columns.contains(key) ? columns.at(key) : "";
}

bool is_header(const CsvRow& row) {
  const auto has = [&](const char* column) {
    return std::any_of(row.fields.begin(), row.fields.end(),
                       [&](auto& field) { return column_named(field) == column; });
  };
  return has("m") && has("n") && has("k");
}

bool starts_with_three_numbers(const CsvRow& row) {
  const auto is_numeric = [](const std::string& field) {
    return !field.empty() && field.find_first_not_of("0123456789+-.,") == std::string::npos;
  };
  return row.fields.size() >= 3 && std::all_of(row.fields.begin(), row.fields.begin() + 3, is_numeric);
}

struct Table {
  Columns columns;
  std::size_t width;
  std::vector<CsvRow> rows;
};

Table table_under(const CsvRow& header, std::vector<CsvRow> rows) {
  Table table{{}, header.fields.size(), std::move(rows)};
  for (std::size_t i = 0; i < header.fields.size(); ++i) {
    const std::string column = column_named(header.fields[i]);
    if (!column.empty() && !table.columns.emplace(column, i).second) {
      throw InputError("line {}: two columns give {}", header.line, column);
    }
  }
  return table;
}

/// The delimiter is the one that yields a header, which may stand under a title. Without one, rows are m,n,k[,b].
Table find_table(std::string_view text) {
  std::optional<Table> without_header;
  std::exception_ptr fault;
  for (const char delimiter : {',', ';', '\t'}) {
    std::vector<CsvRow> rows;
    try {
      rows = read_csv(text, delimiter);
    } catch (const InputError&) {
      if (!fault) fault = std::current_exception();
    }
    const auto first_data = std::find_if(rows.begin(), rows.end(), starts_with_three_numbers);
    const auto header = std::find_if(rows.begin(), first_data, is_header);
    if (header != first_data) return table_under(*header, {header + 1, rows.end()});
    // Under an unknown heading, the numbers could be in any order.
    if (!rows.empty() && first_data == rows.begin()) {
      without_header = {{{"m", 0}, {"n", 1}, {"k", 2}, {"b", 3}}, 4, rows};
    }
  }
  if (without_header) return *without_header;
  if (fault) std::rethrow_exception(fault);
  const std::vector<CsvRow> rows = read_csv(text, ',');
  if (rows.empty()) throw InputError("there are no shapes in it");
  throw InputError("line {}: expected a header with the columns m, n and k, or rows of M,N,K[,B] alone",
                   rows.front().line);
}

bool parse_flag(const std::string& text, bool is_transpose) {
  const std::string word = normalised(text);
  if (word == "1" || word == "1.0" || word == "1,0" || word == "true" || word == "yes" || word == "y") return true;
  if (word == "0" || word == "0.0" || word == "0,0" || word == "false" || word == "no" || word == "n") return false;
  if (is_transpose && word == "t") return true;  // as in BLAS
  throw InputError("'{}' is neither true nor false; write 1 or 0", text);
}

void read_row(const Table& table, const CsvRow& row, const std::vector<DataType>& dtypes, std::vector<Shape>& shapes) {
  for (std::size_t i = table.width; i < row.fields.size(); ++i) {
    if (!row.fields[i].empty()) throw InputError("has {} fields, but there are {} columns", i + 1, table.width);
  }
  const auto field = [&](const char* column) -> std::string {
    const auto found = table.columns.find(column);
    return found != table.columns.end() && found->second < row.fields.size() ? row.fields[found->second] : "";
  };
  const auto whole = [&](const char* column, std::int64_t max, bool is_optional) {
    return is_optional && field(column).empty() ? 1 : located(column, [&] { return parse_whole(field(column), max); });
  };
  const auto flag = [&](const char* column, bool otherwise) {
    return field(column).empty() ? otherwise : located(column, [&] { return parse_flag(field(column), !otherwise); });
  };
  Shape shape{{.m = whole("m", kMaxDimension, false),
               .n = whole("n", kMaxDimension, false),
               .k = whole("k", kMaxDimension, false),
               .b = whole("b", kMaxDimension, true),
               .trans_a = flag("trans_a", false),
               .trans_b = flag("trans_b", false),
               .rhs_constant = flag("rhs_constant", true)},
              whole("count", kMaxCount, true),
              text_of_csv_field(field("label"))};
  for (const DataType dtype :
       field("dtype").empty() ? dtypes : std::vector{parse_data_type(normalised(field("dtype")))}) {
    shape.problem.dtype = dtype;
    shapes.push_back(shape);
  }
}

}  // namespace

std::int64_t parse_whole(std::string_view text, std::int64_t max) {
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
  if (!is_whole || value < 1 || value > static_cast<double>(max)) {
    throw InputError("'{:.40}' is not a whole number from 1 to {}", text, max);
  }
  return static_cast<std::int64_t>(value);
}

std::vector<Shape> parse_shapes_csv(std::string_view text, const std::vector<DataType>& dtypes) {
  const Table table = find_table(text);
  std::vector<Shape> shapes;
  for (const CsvRow& row : table.rows) {
    if (is_header(row) && table_under(row, {}).columns == table.columns) continue;  // files joined with cat
    located(fmt::format("line {}", row.line), [&] { read_row(table, row, dtypes, shapes); });
  }
  if (shapes.empty()) throw InputError("there are no shapes under the header");
  return shapes;
}

std::string shapes_csv(const std::vector<Shape>& shapes) {
  std::string text = "m,n,k,b,count,dtype,trans_a,trans_b,rhs_constant,label\n";
  for (const auto& [p, count, label] : shapes) {
    text += fmt::format("{},{},{},{},{},{},{:d},{:d},{:d},{}\n", p.m, p.n, p.k, p.b, count, name_of(p.dtype), p.trans_a,
                        p.trans_b, p.rhs_constant, csv_text(label));
  }
  return text;
}

}  // namespace gemmsmith
