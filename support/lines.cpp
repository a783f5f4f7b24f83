#include "support/lines.hpp"

#include <algorithm>
#include <fstream>

#include "support/error.hpp"

namespace gemmsmith {

LineReader::LineReader(const std::filesystem::path& path, std::size_t limit_mib)
    : file_(std::make_unique<std::ifstream>(path, std::ios::binary)),
      limit_mib_(limit_mib),
      buffer_(std::make_unique<std::string>()) {
  if (!*file_) throw InputError("{}", std::generic_category().message(errno));
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) throw InputError("is a folder, not a file");
  take_head();
}

void LineReader::take_head() {
  while (unread_.size() < kLongestMib << 20 && read_more()) continue;
  head_bytes_ = std::make_unique<std::string>(unread_);
  head_ = *head_bytes_;
  is_head_whole_ = file_ == nullptr;
}

LineReader LineReader::of_text(std::string_view text) {
  LineReader reader;
  reader.head_ = reader.unread_ = text;
  return reader;
}

LineReader LineReader::head_lines() const {
  LineReader reader = of_text(is_head_whole_ ? head_ : head_.substr(0, head_.find_last_of("\r\n")));
  reader.number_ = lines_before_head_;
  return reader;
}

void LineReader::restart_at_last_line() {
  unread_ = {last_line_.data(), last_line_.size() + unread_.size()};
  lines_before_head_ = --number_;
  take_head();
}

bool LineReader::read_more() {
  constexpr std::size_t kChunk = 1 << 18;
  if (!file_) return false;
  std::string& buffer = *buffer_;
  const std::size_t kept = unread_.size();
  buffer.erase(0, buffer.size() - kept).resize(kept + kChunk);
  const auto count = static_cast<std::size_t>(file_->read(&buffer[kept], kChunk).gcount());
  if (file_->bad()) throw InputError("{}", std::generic_category().message(errno));
  buffer.resize(kept + count);
  unread_ = buffer;
  bytes_read_ += count;
  if (bytes_read_ > limit_mib_ << 20) throw InputError("is larger than the limit of {} MiB", limit_mib_);
  if (count < kChunk) file_.reset();
  return count > 0;
}

std::optional<std::string_view> LineReader::next() {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::size_t end = 0;
  // The byte after the end is needed too, since it may be the second half of "\r\n".
  do {
    const auto is_end = [](char c) { return c == '\n' || c == '\r' || c == '\0'; };
    end = static_cast<std::size_t>(std::find_if(unread_.begin() + end, unread_.end(), is_end) - unread_.begin());
    if (end > kLongestMib << 20) {
      throw InputError("line {}: is longer than the limit of {} MiB", number_ + 1, kLongestMib);
    }
  } while (end + 1 >= unread_.size() && read_more());
  if (unread_.empty()) return std::nullopt;
  if (end < unread_.size() && unread_[end] == '\0') {
    throw InputError("this is not UTF-8 text; save it as \"CSV UTF-8\"");
  }

  std::string_view line = unread_.substr(0, end);
  last_line_ = unread_.substr(0, end + (unread_.substr(end).starts_with("\r\n") ? 2 : 1));
  unread_.remove_prefix(last_line_.size());
  ++number_;
  // Not only on the first line, since files may have been joined.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

void refuse_archives(std::string_view head) {
  if (head.starts_with("PK\3\4") || head.starts_with("\xD0\xCF\x11\xE0")) {
    throw InputError("is a spreadsheet or a zip archive; save or unpack it as \"CSV UTF-8\"");
  }
  if (head.starts_with("\x1F\x8B")) throw InputError("is compressed with gzip; give it as <(zcat FILE)");
}

}  // namespace gemmsmith
