// The part of `fit` that `run` shares.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>

#include "heuristics/fit/fit_tree.hpp"

namespace gemmsmith::cli {

struct FitFlags {
  FitOptions options;
  std::string origin;

  void add_to(CLI::App& command);
  /// Warns of timings that give no tree, and throws if none of `database` does.
  [[nodiscard]] Model fit(const std::vector<Timings>& all, const std::filesystem::path& database) const;
};

void print_fit(const Model& model);
Json fit_to_json(const Model& model);

}  // namespace gemmsmith::cli
