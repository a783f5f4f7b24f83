// Whole-file input and output, with errors that name the file.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace gemmsmith {

/// A file that cmake/embed.cmake compiled into the program.
struct EmbeddedFile {
  std::string_view path;
  std::string_view content;
};

/// Throws an InputError, also for a file that is larger than the limit.
std::string read_file(const std::filesystem::path& path, std::size_t limit_mib = 64);

/// Readers see the old content or the new, never a part. A failure leaves the old file as it was. The mode stays.
void write_file(const std::filesystem::path& path, std::string_view content);

/// With its parents, unless it exists.
void make_folder(const std::filesystem::path& path);

/// Empty if it is not set.
std::string environment_variable(const char* name);

/// A short fingerprint, as 16 hexadecimal digits.
std::string digest(std::string_view content);

}  // namespace gemmsmith
