#include "workloads/table/shape_table.hpp"

#include <algorithm>
#include <array>

#include "core/problem_fields.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/table/fields.hpp"

namespace gemmsmith {
namespace {

/// The column that a heading names; empty for one that does not describe a shape.
std::string column_named(const std::string& heading) {
  static const std::map<std::string, std::string> columns = [] {
    std::map<std::string, std::string> all;
    for (const auto& [column, others] : {std::pair{"b", "batch batches batchsize batchcount"},
                                         {"dtype", "datatype"},
                                         {"trans_a", "transposea atranspose opa"},
                                         {"trans_b", "transposeb btranspose opb"},
                                         {"count", "count calls callcount"},
                                         {"label", "label"},
                                         {"lda", "lda"},
                                         {"ldb", "ldb"},
                                         {"ldc", "ldc"}}) {
      for (const std::string_view key : split(others, " ")) all.emplace(key, column);
    }
    for (const ProblemField& field : kProblemFields) all.emplace(heading_key(field.name), field.name);
    return all;
  }();
  const auto found = columns.find(heading_key(heading));
  return found != columns.end() ? found->second : "";
}

/// The numbers are those of CBLAS.
std::optional<bool> names_column_major(std::string_view text) {
  const std::string key = heading_key(text);
  if (key == "row" || key == "rowmajor" || key == "101") return false;
  if (key == "col" || key == "column" || key == "colmajor" || key == "columnmajor" || key == "102") return true;
  return std::nullopt;
}

/// How well the leading dimensions lda, ldb and ldc suit an order.
enum class Fit { too_short, padded, exact };

Fit fit_of(const Problem& p, const std::array<std::int64_t, 3>& given, bool is_column_major) {
  const std::array least{p.trans_a == is_column_major ? p.k : p.m, p.trans_b == is_column_major ? p.n : p.k,
                         is_column_major ? p.m : p.n};
  Fit fit = Fit::exact;
  for (std::size_t i = 0; i < least.size(); ++i) {
    if (given[i] > 0 && given[i] != least[i]) fit = std::min(fit, given[i] < least[i] ? Fit::too_short : Fit::padded);
  }
  return fit;
}

/// In a row without a header. No real product has many batches of so short a K.
bool has_batch_before_k(const CsvRow& row) try {
  return parse_whole(row.field(2), 1, kMaxDimension) < 16 && parse_whole(row.field(3), 1, kMaxDimension) >= 32;
} catch (const InputError&) {
  return false;
}

bool parse_flag(std::string_view text, bool usual) {
  if (const auto value = as_flag(text)) return *value;
  if (!usual && (normalised(text) == "t" || normalised(text) == "c")) {
    return true;  // a transpose as in BLAS, or true as in R
  }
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

}  // namespace

ShapeTable::ShapeTable(LineReader& lines) : lines_(lines), start_(require_table(lines)) {
  if (header().fields.empty()) {
    columns_ = {{"m", 0}, {"n", 1}, {"k", 2}, {"b", 3}};
    if (!start_.first_rows.empty() && std::ranges::all_of(start_.first_rows, has_batch_before_k)) {
      notes_.emplace_back(
          "it has no header and is taken as M,N,K,B, but K and B look exchanged. Add a header such as m,n,b,k");
    }
    return;
  }
  located(fmt::format("line {}", header().line), [&] { take_columns(); });
  if (!has("layout")) infer_order();
}

void ShapeTable::take_columns() {
  if (const auto benchmark = benchmark_with_header(header().fields)) {
    throw InputError("these are results of {}, whose times gemmsmith does not import; --shapes reads their shapes",
                     *benchmark);
  }
  for (std::size_t i = 0; i < header().fields.size(); ++i) {
    const std::string column = column_named(header().fields[i]);
    if (!column.empty() && !columns_.emplace(column, i).second) throw InputError("two columns give {}", column);
  }
  adopt("dtype", {"precision", "type", "atype", "inputtype", "elementtype"},
        [](std::string_view text) { return find_data_type(text).has_value(); });
  adopt("layout", {"layout", "order"}, [](std::string_view text) { return names_column_major(text).has_value(); });
}

/// Such a heading may mean other things too, so the fields under it decide.
void ShapeTable::adopt(const std::string& column, std::initializer_list<std::string_view> keys,
                       const std::function<bool(std::string_view)>& is_value) {
  for (std::size_t i = 0; i < header().fields.size(); ++i) {
    if (std::ranges::count(keys, heading_key(header().fields[i])) > 0 && start_.has_field(i, is_value)) {
      columns_.emplace(column, i);
    }
  }
}

void ShapeTable::infer_order() {
  Fit by_rows = Fit::exact;
  Fit by_columns = Fit::exact;
  const bool has_leading = has("lda") || has("ldb") || has("ldc");
  for (std::size_t i = 0; has_leading && i < start_.first_rows.size(); ++i) {
    const CsvRow& row = start_.first_rows[i];
    const auto leading = [&](const char* column) {
      return field(row, column).empty()
                 ? 0
                 : located(column, [&] { return parse_whole(field(row, column), 0, kMaxCount); });
    };
    located(fmt::format("line {}", row.line), [&] {
      const Problem problem = shape_in(row).problem;
      const std::array given{leading("lda"), leading("ldb"), leading("ldc")};
      by_rows = std::min(by_rows, fit_of(problem, given, false));
      by_columns = std::min(by_columns, fit_of(problem, given, true));
    });
  }
  const auto has_letters = [&](const char* column) {
    return has(column) && start_.has_field(columns_.find(column)->second, [](std::string_view text) {
      return normalised(text) == "n" || normalised(text) == "t";
    });
  };
  is_column_major_ = by_columns > by_rows;
  if (is_column_major_) {
    notes_.emplace_back("its leading dimensions are column-major, so m and n change places, as do the transposes");
  } else if (by_columns == by_rows && (has_leading || has_letters("trans_a") || has_letters("trans_b"))) {
    notes_.emplace_back(
        "it looks like calls of BLAS, and is taken as row-major. Add a column layout that says row or column");
  }
}

bool ShapeTable::describes_shape(std::size_t position) const {
  return std::ranges::any_of(columns_, [&](const auto& column) { return column.second == position; });
}

bool ShapeTable::for_each_row(const std::function<void(const CsvRow&)>& visit) {
  CsvReader reader(lines_, start_.delimiter);
  bool has_rows = false;
  while (const CsvRow* row = reader.next()) {
    if (row->line <= header().line || start_.repeats_header(*row)) continue;
    if (row->line == lines_.number() && start_.is_other_header(*row)) {
      lines_.restart_at_last_line();
      return true;
    }
    located(fmt::format("line {}", row->line), [&] { visit(*row); });
    has_rows = true;
  }
  if (!has_rows) throw InputError("there are no shapes under the header");
  return false;
}

bool ShapeTable::is_column_major(const CsvRow& row) const {
  const auto column = columns_.find("layout");
  const std::string_view text = column != columns_.end() ? row.field(column->second) : "";
  if (text.empty()) return is_column_major_;
  if (const auto is_so = names_column_major(text)) return *is_so;
  throw InputError("the layout '{:.40}' is neither row nor column", text);
}

// A column-major matrix is its own transpose in rows, and C' = B' * A'.
std::optional<std::size_t> ShapeTable::position_in(const CsvRow& row, std::string_view column) const {
  for (const auto& [one, other] : {std::pair{"m", "n"}, {"trans_a", "trans_b"}}) {
    if ((column == one || column == other) && is_column_major(row)) column = column == one ? other : one;
  }
  const auto found = columns_.find(column);
  return found != columns_.end() ? std::optional(found->second) : std::nullopt;
}

std::string_view ShapeTable::field(const CsvRow& row, std::string_view column) const {
  const std::optional<std::size_t> position = position_in(row, column);
  return position ? row.field(*position) : "";
}

Shape ShapeTable::shape_in(const CsvRow& row) const {
  const std::size_t width = std::max(header().fields.size(), columns_.size());
  for (std::size_t i = width; i < row.fields.size(); ++i) {
    if (!row.fields[i].empty()) throw InputError("has {} fields, but there are {} columns", i + 1, width);
  }
  Shape shape{.problem = {}, .label = text_of_csv_field(field(row, "label"))};
  for (const ProblemField& each : kProblemFields) {
    const std::string_view text = field(row, each.name);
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

}  // namespace gemmsmith
