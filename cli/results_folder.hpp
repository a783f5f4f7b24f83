// A folder of results remembers the digest of each file that a command wrote into it. So a later command can tell a
// file that someone has edited, and keeps it.
#pragma once

#include <filesystem>
#include <string_view>

namespace gemmsmith::cli {

/// From now on, `write_result` watches over the files in it.
void mark_as_results(const std::filesystem::path& folder);

/// Like `write_file`. In a folder of results, a file that no command wrote as it is now is first copied to a new name,
/// which a warning gives.
void write_result(const std::filesystem::path& path, std::string_view content);

}  // namespace gemmsmith::cli
