// The columns that describe a shape, which shapes files and timing tables share.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"
#include "workloads/table/table_start.hpp"

namespace gemmsmith {

/// Different problems in one file.
inline constexpr std::size_t kMaxShapes = 100'000;
inline constexpr std::int64_t kMaxCount = 1'000'000'000'000;

/// A CSV table with at least the columns m, n and k. Its shapes are row-major, even where its rows are not.
class ShapeTable {
 public:
  /// Throws an InputError that names the line.
  explicit ShapeTable(LineReader& lines);

  [[nodiscard]] const TableStart& start() const { return start_; }
  [[nodiscard]] const CsvRow& header() const { return start_.header; }
  [[nodiscard]] bool has(std::string_view column) const { return columns_.contains(column); }
  [[nodiscard]] bool describes_shape(std::size_t position) const;
  /// On the order of the matrices, where the table does not state it.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

  /// An InputError from `visit` gets the row's line. Returns true if a table with other columns follows, at whose
  /// header the lines then start.
  [[nodiscard]] bool for_each_row(const std::function<void(const CsvRow&)>& visit);

  /// All but the data type. Throws an InputError that names the column.
  [[nodiscard]] Shape shape_in(const CsvRow& row) const;
  [[nodiscard]] std::optional<DataType> dtype_in(const CsvRow& row) const;
  /// Where the row has this field of a row-major problem.
  [[nodiscard]] std::optional<std::size_t> position_in(const CsvRow& row, std::string_view column) const;

 private:
  void take_columns();
  void adopt(const std::string& column, std::initializer_list<std::string_view> keys,
             const std::function<bool(std::string_view)>& is_value);
  void infer_order();
  [[nodiscard]] bool is_column_major(const CsvRow& row) const;
  [[nodiscard]] std::string_view field(const CsvRow& row, std::string_view column) const;

  LineReader& lines_;
  TableStart start_;
  std::map<std::string, std::size_t, std::less<>> columns_;  ///< the position of each that describes a shape
  bool is_column_major_ = false;                             ///< in rows that do not say
  std::vector<std::string> notes_;
};

}  // namespace gemmsmith
