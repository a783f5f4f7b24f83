// Results go to standard output or to files, and everything else to standard error.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/outcome.hpp"
#include "support/json.hpp"

namespace gemmsmith::cli {

using Row = std::vector<std::string>;

/// `alignment` has '<' or '>' for each column.
void print_table(const std::vector<Row>& rows, std::string_view alignment);
/// Its microseconds, or else its status.
std::string time_text(const Outcome& outcome);
void print_json(const Json& json);
void warn(const std::string& text);

/// Whether `--out` is "-", for standard output.
inline bool is_standard_output(const std::filesystem::path& path) { return path == "-"; }
void write_output(const std::filesystem::path& path, std::string_view content);

/// Throws an InputError if writing `path` would destroy a database or the file `input`.
void check_output(const std::filesystem::path& path, const std::filesystem::path& input);

}  // namespace gemmsmith::cli
