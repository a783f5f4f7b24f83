#include "cli/results_folder.hpp"

#include <algorithm>

#include "cli/output.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gemmsmith::cli {
namespace {

namespace fs = std::filesystem;

/// A line for each file: its digest, a space and its name.
constexpr const char* kDigests = ".gemmsmith-digests";

void keep_copy(const fs::path& path) {
  for (int number = 1;; ++number) {
    fs::path copy = path;
    copy.replace_extension(fmt::format("edited-{}{}", number, path.extension().string()));
    if (fs::exists(fs::symlink_status(copy))) continue;
    fs::copy_file(path, copy);
    return warn(fmt::format("{} may have been edited, so it is kept as {}", path.string(), copy.string()));
  }
}

}  // namespace

void mark_as_results(const fs::path& folder) {
  if (!fs::exists(folder / kDigests)) write_file(folder / kDigests, "");
}

void write_result(const fs::path& path, std::string_view content) {
  constexpr std::size_t kLimitMib = 1024;
  const fs::path record = path.parent_path() / kDigests;
  if (std::error_code ignored; !fs::is_regular_file(record, ignored)) return write_file(path, content);
  const std::string name = path.filename();
  const auto line_for = [&](std::string_view text) { return fmt::format("{} {}", digest(text), name); };
  const std::string recorded = read_file(record);
  std::vector<std::string_view> lines = split(recorded, "\r\n");
  if (fs::is_regular_file(path)) {
    const std::string old = read_file(path, kLimitMib);
    if (old != content && std::ranges::count(lines, line_for(old)) == 0) keep_copy(path);
  }
  write_file(path, content);
  std::erase_if(lines, [&](std::string_view line) { return line.substr(line.find(' ') + 1) == name; });
  const std::string own = line_for(content);
  lines.emplace_back(own);
  write_file(record, fmt::format("{}\n", fmt::join(lines, "\n")));
}

}  // namespace gemmsmith::cli
