// CSV as people and spreadsheets save it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gemmsmith {

struct CsvRow {
  std::size_t line;  ///< where the row starts, counting from 1
  std::vector<std::string> fields;

  /// Empty past the end, where programs leave empty fields out.
  [[nodiscard]] std::string_view field(std::size_t position) const {
    return position < fields.size() ? std::string_view(fields[position]) : "";
  }
};

/// Without a byte order mark, and whichever way they end. Throws an InputError unless the text could be UTF-8.
std::vector<std::string_view> lines_of(std::string_view text);

/// Skips empty rows and lines that start with '#', and trims the fields.
/// Throws an InputError that names the line.
std::vector<CsvRow> read_csv(std::string_view text, char delimiter);

/// A user's text as a field: quoted if need be, and behind an apostrophe if a spreadsheet would run it as a formula.
std::string csv_text(std::string_view text);

/// Takes the apostrophe of `csv_text` off again.
std::string text_of_csv_field(std::string_view field);

}  // namespace gemmsmith
