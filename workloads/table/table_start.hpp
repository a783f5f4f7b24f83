// Finds how a table of shapes was saved: its delimiter, and its header, which may stand under a title.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "support/csv.hpp"

namespace gemmsmith {

struct TableStart {
  char delimiter;
  CsvRow header;                   ///< has no fields if the rows are m,n,k[,b]
  std::vector<CsvRow> first_rows;  ///< by which a column can be told where its heading leaves doubt

  /// Whether a field of the first rows, in that column, is not empty and passes the test.
  [[nodiscard]] bool has_field(std::size_t position, const std::function<bool(std::string_view)>& test) const;
  /// Files that were joined with cat repeat their header.
  [[nodiscard]] bool repeats_header(const CsvRow& row) const;
  /// If they have other columns or another delimiter, the row is the header of a further table.
  [[nodiscard]] bool is_other_header(const CsvRow& row) const;
};

/// Looks only at the head of the text, and takes no line. Nothing if there is no table with the columns m, n and k.
std::optional<TableStart> find_table(const LineReader& lines);

/// The same, or else an InputError that names the line and the cause.
TableStart require_table(const LineReader& lines);

/// The library's benchmark that prints this header, if any. Such results are a log of calls, and no table of ours.
std::optional<std::string_view> benchmark_with_header(const std::vector<std::string>& headings);

}  // namespace gemmsmith
