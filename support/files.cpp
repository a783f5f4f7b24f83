#include "support/files.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>
#include <tuple>

#include "support/error.hpp"

namespace gemmsmith {

namespace fs = std::filesystem;

namespace {

/// Sets errno if it fails. The content reaches the disk before the name does, or a loss of power could leave it empty.
/// The file gets the owner and the mode of `like`, as far as that exists and they may be given.
bool append_durably(const fs::path& path, std::string_view content, const fs::path& like) {
  std::FILE* file = std::fopen(path.c_str(), "abe");
  if (file == nullptr) return false;
  if (struct stat old{}; path != like && stat(like.c_str(), &old) == 0) {
    std::ignore = fchown(fileno(file), old.st_uid, old.st_gid);
    fchmod(fileno(file), old.st_mode & ACCESSPERMS);
  }
  const bool is_written = std::fwrite(content.data(), 1, content.size(), file) == content.size() &&
                          std::fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL);  // as for a pipe
  return std::fclose(file) == 0 && is_written;
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t limit_mib) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw InputError("{}: is a folder, not a file", path.string());
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("{}: {}", path.string(), std::generic_category().message(errno));
  const auto require_room = [&](std::size_t bytes) {
    if (bytes > limit_mib << 20) throw InputError("{}: is larger than the limit of {} MiB", path.string(), limit_mib);
    return bytes;
  };
  std::string content;
  if (fs::is_regular_file(path, ignored)) content.reserve(require_room(fs::file_size(path)));
  std::array<char, 65536> chunk{};
  while (file.read(chunk.data(), chunk.size()).gcount() > 0) {
    require_room(content.append(chunk.data(), static_cast<std::size_t>(file.gcount())).size());  // a pipe has no size
  }
  if (file.bad()) throw InputError("{}: {}", path.string(), std::generic_category().message(errno));
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  // Renaming onto a link or a device such as /dev/null would replace it instead of writing to it.
  const bool is_special = fs::is_other(path, error) || path == "/dev/stdout" || path.parent_path() == "/dev/fd";
  const fs::path target = fs::is_symlink(path, error) && !is_special ? fs::weakly_canonical(path) : path;
  const fs::path draft =
      is_special ? target.string() : fmt::format("{}.{:x}.tmp", target.string(), std::random_device()());

  error.assign(append_durably(draft, content, target) ? 0 : errno, std::generic_category());
  if (!error && !is_special) fs::rename(draft, target, error);
  if (!error) return;
  const std::string cause = error.message();
  if (!is_special) fs::remove(draft, error);
  throw Failure("cannot write {}: {}", path.string(), cause);
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError("{}: cannot make this folder: {}", path.string(), error.message());
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string digest(std::string_view content) {
  return fmt::format("{:016x}", XXH3_64bits(content.data(), content.size()));
}

}  // namespace gemmsmith
