#include "kernels/spec/files.hpp"

#include <xxhash.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <sstream>

#include "kernels/spec/error.hpp"

namespace gemmsmith {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw InputError("{}: is a folder, not a file", path.string());
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("{}: {}", path.string(), std::generic_category().message(errno));
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  // Renaming onto a link or a device such as /dev/null would replace it instead of writing to it.
  const bool is_special = fs::is_other(path, error) || path == "/dev/stdout" || path.parent_path() == "/dev/fd";
  const fs::path target = fs::is_symlink(path, error) && !is_special ? fs::weakly_canonical(path) : path;
  const fs::path draft =
      is_special ? target.string() : fmt::format("{}.{:x}.tmp", target.string(), std::random_device()());

  std::ofstream file(draft, std::ios::binary | std::ios::app);
  file << content;
  file.close();
  error.assign(file ? 0 : errno, std::generic_category());
  if (!error && !is_special) fs::rename(draft, target, error);
  if (!error) return;
  const std::string cause = error.message();
  if (!is_special) fs::remove(draft, error);
  throw Error("cannot write {}: {}", path.string(), cause);
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError("{}: cannot make this folder: {}", path.string(), error.message());
}

std::string digest(std::string_view content) {
  return fmt::format("{:016x}", XXH3_64bits(content.data(), content.size()));
}

}  // namespace gemmsmith
