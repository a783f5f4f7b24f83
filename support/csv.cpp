#include "support/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <array>

#include "support/error.hpp"

namespace gemmsmith {
namespace {

/// A spreadsheet's error values start with '#' too, and their rows must not vanish.
bool is_comment(std::string_view line) {
  constexpr std::array kErrors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return line.starts_with('#') &&
         std::none_of(kErrors.begin(), kErrors.end(), [&](auto* e) { return line.starts_with(e); });
}

/// libcsv knows no line numbers, so it is fed one line at a time.
class CsvReader {
 public:
  explicit CsvReader(char delimiter) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
  }
  ~CsvReader() { csv_free(&parser_); }
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;

  void add_line(std::string_view line) {
    ++line_;
    const std::size_t first = line.find_first_not_of(" \t");
    if (!in_row_ && (first == std::string_view::npos || is_comment(line.substr(first)))) return;
    if (!in_row_) row_.line = line_;
    in_row_ = true;
    const std::string ended = fmt::format("{}\n", line);
    if (csv_parse(&parser_, ended.data(), ended.size(), end_field, end_row, this) != ended.size()) {
      throw std::bad_alloc();
    }
  }

  std::vector<CsvRow> finish() {
    if (in_row_) throw InputError("line {}: a quote is opened and never closed", row_.line);
    return std::move(rows_);
  }

 private:
  static void end_field(void* data, std::size_t size, void* reader) {
    const std::string_view field = size == 0 ? "" : std::string_view(static_cast<const char*>(data), size);
    const std::size_t first = std::min(field.find_first_not_of(' '), field.size());
    static_cast<CsvReader*>(reader)->row_.fields.emplace_back(
        field.substr(first, field.find_last_not_of(' ') + 1 - first));
  }

  static void end_row(int /*terminator*/, void* reader) {
    auto& self = *static_cast<CsvReader*>(reader);
    std::vector<std::string>& fields = self.row_.fields;
    const bool is_empty =
        std::all_of(fields.begin(), fields.end(), [](const std::string& field) { return field.empty(); });
    if (!is_empty) self.rows_.push_back(self.row_);
    fields.clear();
    self.in_row_ = false;
  }

  csv_parser parser_{};
  std::vector<CsvRow> rows_;
  CsvRow row_{};
  std::size_t line_ = 0;
  bool in_row_ = false;
};

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  return first != std::string_view::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

}  // namespace

std::vector<std::string_view> lines_of(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw InputError("this is not UTF-8 text; save it as \"CSV UTF-8\"");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return lines;
}

std::vector<CsvRow> read_csv(std::string_view text, char delimiter) {
  CsvReader reader(delimiter);
  for (const std::string_view line : lines_of(text)) reader.add_line(line);
  return reader.finish();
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
