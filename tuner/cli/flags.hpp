// Flags that several subcommands share.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "kernels/spec/problem.hpp"
#include "tuner/session/process.hpp"

namespace gemmsmith::cli {

struct WorkloadFlags {
  std::string source;
  std::vector<std::string> dtype_names;

  /// Adds --dtype, and `name` for the source, which it returns.
  CLI::Option* add_to(CLI::App& command, const std::string& name = "--shapes");
  /// Those given, or else f32.
  [[nodiscard]] std::vector<DataType> dtypes() const;
  /// With repeats merged.
  [[nodiscard]] std::vector<Shape> read() const;
};

void add_json_flag(CLI::App& command, bool& json);
void add_device_option(CLI::App& command, std::string& device, const std::string& usual);
void add_family_dir_option(CLI::App& command, std::vector<std::filesystem::path>& folders);

/// For counts. CLI11's own range check would name the limits of a double.
CLI::Validator at_least_one();

/// From "90", "90s", "1.5m", "2h" or "500ms".
Seconds parse_duration(const std::string& flag, const std::string& text, bool may_be_zero = false);

}  // namespace gemmsmith::cli
