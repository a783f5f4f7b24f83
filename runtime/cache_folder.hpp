// Files that only save time, in a folder of bounded size. Whatever goes wrong with it is a miss, and no error.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gemmsmith {

/// Where a worker has PoCL keep its own cache, within a cache folder.
inline constexpr const char* kPoclFolder = "gemmsmith-pocl";

class CacheFolder {
 public:
  /// With an empty path, it keeps nothing.
  explicit CacheFolder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] bool keeps_files() const { return !path_.empty(); }

  // A name starts with a digest.

  /// Nothing if it is missing or damaged.
  [[nodiscard]] std::optional<std::string> load(const std::string& name) const;
  void save(const std::string& name, std::string_view content);

  /// Deletes our entries that were used longest ago, PoCL's among them, until the rest are within the limit:
  /// $GEMMSMITH_CACHE_MIB, or 1 GiB. Other files in the folder neither count nor go.
  void trim() const;

 private:
  std::filesystem::path path_;
  std::atomic<std::size_t> saves_ = 0;
};

}  // namespace gemmsmith
