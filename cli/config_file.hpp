// A command's options from a JSON file.
#pragma once

#include <CLI/CLI.hpp>

namespace gemmsmith::cli {

/// Adds --config, which must come before the options that it fills in. The command line wins over the file.
void add_config_option(CLI::App& command);

}  // namespace gemmsmith::cli
