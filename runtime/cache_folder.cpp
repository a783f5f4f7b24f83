#include "runtime/cache_folder.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "support/files.hpp"

namespace gemmsmith {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDigestSize = 16;

/// A file, or a folder that goes as a whole.
struct CacheEntry {
  fs::path path;
  std::int64_t bytes = 0;
  std::pair<std::int64_t, std::int64_t> last_used = {};  ///< seconds and nanoseconds

  void add(const fs::path& part) {
    constexpr std::int64_t kBlockBytes = 4096;
    struct stat status {};
    if (lstat(part.c_str(), &status) != 0) return;
    bytes += (status.st_size + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
    last_used = std::max(last_used, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec});
  }
};

/// Another process may be deleting them meanwhile.
template <typename Iterator = fs::directory_iterator>
std::vector<fs::path> paths_in(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (Iterator each(folder, error); !error && each != Iterator(); each.increment(error)) paths.push_back(each->path());
  return paths;
}

bool is_our_file(const fs::path& path) {
  const std::string name = path.filename();
  const std::string_view rest = std::string_view(name).substr(std::min(kDigestSize, name.size()));
  std::error_code ignored;
  return std::min(name.find_first_not_of("0123456789abcdef"), name.size()) == kDigestSize &&
         (rest.empty() || rest == ".check" || rest.ends_with(".tmp")) && fs::is_regular_file(path, ignored);
}

/// PoCL has a folder for each program, two levels down.
std::vector<CacheEntry> entries_in(const fs::path& folder) {
  std::vector<CacheEntry> entries;
  for (const fs::path& path : paths_in(folder)) {
    if (is_our_file(path)) entries.emplace_back(CacheEntry{path}).add(path);
  }
  for (const fs::path& group : paths_in(folder / kPoclFolder)) {
    if (std::error_code ignored; !fs::is_directory(fs::symlink_status(group, ignored))) {
      entries.emplace_back(CacheEntry{group}).add(group);
      continue;
    }
    for (const fs::path& program : paths_in(group)) {
      CacheEntry& entry = entries.emplace_back(CacheEntry{program});
      entry.add(program);
      for (const fs::path& part : paths_in<fs::recursive_directory_iterator>(program)) entry.add(part);
    }
  }
  return entries;
}

std::int64_t limit_bytes() {
  std::uint32_t mib = 1024;
  const std::string given = environment_variable("GEMMSMITH_CACHE_MIB");
  std::from_chars(given.data(), given.data() + given.size(), mib);
  return std::int64_t{mib} << 20;
}

}  // namespace

// A file has the digest of its content in front, because drivers crash on damaged binaries.

std::optional<std::string> CacheFolder::load(const std::string& name) const try {
  if (!keeps_files() || !fs::exists(path_ / name)) return std::nullopt;
  const std::string file = read_file(path_ / name);
  std::string content = file.substr(kDigestSize);
  if (!file.starts_with(digest(content))) return std::nullopt;
  std::error_code ignored;  // a folder that is only read needs no trimming
  fs::last_write_time(path_ / name, fs::file_time_type::clock::now(), ignored);
  return content;
} catch (const std::exception&) {
  return std::nullopt;
}

void CacheFolder::save(const std::string& name, std::string_view content) try {
  constexpr std::size_t kSavesBetweenTrims = 64;  // listing a full folder takes about as long as one build
  if (!keeps_files()) return;
  if (saves_++ % kSavesBetweenTrims == 0) trim();
  make_folder(path_);
  write_file(path_ / name, digest(content).append(content));
} catch (const std::exception&) {
  return;
}

void CacheFolder::trim() const {
  if (!keeps_files()) return;
  std::vector<CacheEntry> entries = entries_in(path_);
  std::ranges::sort(entries, std::greater(), &CacheEntry::last_used);
  std::int64_t room = limit_bytes();
  for (const CacheEntry& entry : entries) {
    room -= entry.bytes;
    if (std::error_code ignored; room < 0) fs::remove_all(entry.path, ignored);
  }
}

}  // namespace gemmsmith
