// The columns that describe a shape, which shapes files and timing tables share.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"
#include "support/csv.hpp"

namespace gemmsmith {

/// Different problems in one file.
inline constexpr std::size_t kMaxShapes = 100'000;

/// A heading without its letter case, spaces and punctuation: "Time (ms)" and "time_ms" both give "timems".
std::string heading_key(std::string_view heading);

/// A CSV table with at least the columns m, n and k.
class ShapeTable {
 public:
  /// Finds the delimiter and the header, which may stand under a title. Without a header, rows are m,n,k[,b].
  /// Throws an InputError that names the line.
  explicit ShapeTable(std::string_view text);

  /// Has no fields if the file has no header.
  [[nodiscard]] const CsvRow& header() const { return header_; }
  [[nodiscard]] const std::vector<CsvRow>& rows() const { return rows_; }
  [[nodiscard]] bool has(const std::string& column) const { return columns_.contains(column); }
  [[nodiscard]] bool describes_shape(std::size_t position) const;

  /// All but the data type. Throws an InputError that names the column.
  [[nodiscard]] Shape shape_in(const CsvRow& row) const;
  [[nodiscard]] std::optional<DataType> dtype_in(const CsvRow& row) const;
  /// Of a column that it `has`.
  [[nodiscard]] std::size_t position_of(const std::string& column) const { return columns_.at(column); }

 private:
  void take(const CsvRow& header, std::span<CsvRow> rows);
  [[nodiscard]] std::string_view field(const CsvRow& row, const std::string& column) const;

  CsvRow header_{};
  std::map<std::string, std::size_t> columns_;  ///< the position of each that describes a shape
  std::vector<CsvRow> rows_;
};

/// A whole number from `min` to `max`. "1024.0" is one; "1.000" is refused, since it may mean a thousand.
std::int64_t parse_whole(std::string_view text, std::int64_t min, std::int64_t max);

/// From 1, true or yes, and their opposites.
std::optional<bool> as_flag(std::string_view text);

}  // namespace gemmsmith
