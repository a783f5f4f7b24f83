// CSV as people and spreadsheets save it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "support/lines.hpp"

struct csv_parser;

namespace gemmsmith {

struct CsvRow {
  std::size_t line;  ///< where the row starts, counting from 1
  std::vector<std::string> fields;

  /// Empty past the end, where programs leave empty fields out.
  [[nodiscard]] std::string_view field(std::size_t position) const {
    return position < fields.size() ? std::string_view(fields[position]) : "";
  }
};

/// Skips empty rows and lines that start with '#', and trims the fields.
class CsvReader {
 public:
  CsvReader(LineReader& lines, char delimiter);
  ~CsvReader();
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;

  /// Null at the end. The row is valid until the next call. Throws an InputError that names the line.
  const CsvRow* next();

 private:
  static void end_field(void* data, std::size_t size, void* reader) noexcept;
  static void end_row(int terminator, void* reader) noexcept;

  LineReader& lines_;
  std::unique_ptr<csv_parser> parser_;
  CsvRow row_{};
  bool is_in_row_ = false;
};

/// All rows of a short text.
std::vector<CsvRow> read_csv(std::string_view text, char delimiter);

/// A user's text as a field: quoted if need be, and behind an apostrophe if a spreadsheet would run it as a formula.
std::string csv_text(std::string_view text);

/// Takes the apostrophe of `csv_text` off again.
std::string text_of_csv_field(std::string_view field);

}  // namespace gemmsmith
