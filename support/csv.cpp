#include "support/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

constexpr std::size_t kMostColumns = 200'000;

/// A spreadsheet's error values start with '#' too, and their rows must not vanish.
bool is_comment(std::string_view line) {
  constexpr std::array kErrors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return line.starts_with('#') &&
         std::none_of(kErrors.begin(), kErrors.end(), [&](auto* e) { return line.starts_with(e); });
}

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

}  // namespace

CsvReader::CsvReader(LineReader& lines, char delimiter) : lines_(lines), parser_(std::make_unique<csv_parser>()) {
  csv_init(parser_.get(), 0);
  csv_set_delim(parser_.get(), static_cast<unsigned char>(delimiter));
}

CsvReader::~CsvReader() { csv_free(parser_.get()); }

void CsvReader::end_field(void* data, std::size_t size, void* reader) noexcept {
  std::vector<std::string>& fields = static_cast<CsvReader*>(reader)->row_.fields;
  const std::string_view field = size == 0 ? "" : std::string_view(static_cast<const char*>(data), size);
  if (fields.size() <= kMostColumns) fields.emplace_back(trimmed(field, " "));
}

void CsvReader::end_row(int /*terminator*/, void* reader) noexcept {
  static_cast<CsvReader*>(reader)->is_in_row_ = false;
}

// libcsv knows no line numbers, so it is fed one line at a time.
const CsvRow* CsvReader::next() {
  std::size_t bytes = 0;
  while (const auto line = lines_.next()) {
    if (!is_in_row_) {
      if (const std::string_view content = trimmed(*line); content.empty() || is_comment(content)) continue;
      row_.line = lines_.number();
      row_.fields.clear();
      is_in_row_ = true;
      bytes = 0;
    }
    bytes += line->size() + 1;
    for (const std::string_view part : {*line, std::string_view("\n")}) {
      if (csv_parse(parser_.get(), part.data(), part.size(), end_field, end_row, this) != part.size()) {
        throw std::bad_alloc();
      }
    }
    if (row_.fields.size() > kMostColumns) {
      throw InputError("line {}: more than the limit of {} columns", row_.line, kMostColumns);
    }
    if (!is_in_row_ && !std::ranges::all_of(row_.fields, &std::string::empty)) return &row_;
    if (is_in_row_ && bytes > LineReader::kLongestMib << 20) break;
  }
  if (is_in_row_) throw InputError("line {}: a quote is opened and never closed", row_.line);
  return nullptr;
}

std::vector<CsvRow> read_csv(std::string_view text, char delimiter) {
  LineReader lines = LineReader::of_text(text);
  CsvReader reader(lines, delimiter);
  std::vector<CsvRow> rows;
  while (const CsvRow* row = reader.next()) rows.push_back(*row);
  return rows;
}

std::string csv_text(std::string_view text) {
  std::string field = fmt::format("{}{}", looks_like_formula(text) ? "'" : "", text);
  if (field.find_first_of(",;\t\"\r\n#") == std::string::npos) return field;
  std::string quoted(2 * field.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), field.data(), field.size()));
  return quoted;
}

std::string text_of_csv_field(std::string_view field) {
  return std::string(field.substr(field.starts_with('\'') && looks_like_formula(field) ? 1 : 0));
}

}  // namespace gemmsmith
