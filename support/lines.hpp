// Text a line at a time, so that the size of a file does not matter to memory.
#pragma once

#include <filesystem>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace gemmsmith {

class LineReader {
 public:
  /// Of a line, of a row of CSV, and of the head.
  static constexpr std::size_t kLongestMib = 8;

  /// Throws an InputError that does not name the file. A pipe may never end, hence the limit.
  LineReader(const std::filesystem::path& path, std::size_t limit_mib);
  /// The text must outlive the reader.
  static LineReader of_text(std::string_view text);

  /// The first bytes as they are, by which the format can be told without taking a line.
  [[nodiscard]] std::string_view head() const { return head_; }
  /// A second reader, of the whole lines in the head.
  [[nodiscard]] LineReader head_lines() const;

  /// Without a byte order mark, and whichever way it ends. It is valid until the next call.
  /// Throws an InputError unless the text could be UTF-8.
  std::optional<std::string_view> next();
  /// The text starts anew at the last line, which `next` gives again. The lines keep their numbers.
  void restart_at_last_line();
  /// Of the last line, counting from 1.
  [[nodiscard]] std::size_t number() const { return number_; }
  /// Whether the last line ended in one.
  [[nodiscard]] bool has_line_break() const { return last_line_.ends_with('\n') || last_line_.ends_with('\r'); }
  [[nodiscard]] std::size_t bytes_read() const { return bytes_read_; }

 private:
  LineReader() = default;
  bool read_more();
  void take_head();

  std::unique_ptr<std::istream> file_;  ///< null once it has ended
  std::size_t limit_mib_ = 0;
  std::unique_ptr<std::string> head_bytes_, buffer_;  ///< on the heap, so that the views survive a move
  std::string_view head_, unread_, last_line_;        ///< the last with its line break
  bool is_head_whole_ = true;
  std::size_t number_ = 0, lines_before_head_ = 0, bytes_read_ = 0;
};

/// Throws an InputError that says what to do if these are the first bytes of a spreadsheet or a compressed file.
void refuse_archives(std::string_view head);

}  // namespace gemmsmith
