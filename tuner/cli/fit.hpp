// The part of `fit` that `run` shares.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>

#include "heuristics/fit.hpp"

namespace gemmsmith::cli {

void add_fit_options(CLI::App& command, FitOptions& options, std::string& origin);

/// Fits everything that is current in the database, or all of one driver, and writes the model.
Model fit_to_file(const std::filesystem::path& database, const FitOptions& options, const std::filesystem::path& out,
                  const std::string& driver = "", const std::string& origin = "");

void print_fit(const Model& model);
Json fit_to_json(const Model& model);

}  // namespace gemmsmith::cli
