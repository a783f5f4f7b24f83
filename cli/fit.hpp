// The part of `fit` that `run` shares.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>

#include "heuristics/fit/fit_tree.hpp"

namespace gemmsmith::cli {

struct FitFlags {
  FitOptions options;
  std::string origin, fallback;
  std::filesystem::path previous;

  void add_to(CLI::App& command);
  /// Throws an InputError if it cannot be read.
  [[nodiscard]] std::optional<Model> previous_model() const;
  /// Warns of timings that give no tree, and throws if none of `database` does.
  [[nodiscard]] Model fit(const std::vector<Timings>& all, const std::filesystem::path& database) const;
};

/// With no names, all of them. Throws an InputError if none of the named has timings.
std::vector<Timings> of_families(std::vector<Timings> all, const std::vector<std::string>& names);

void print_fit(const Model& model);
Json fit_to_json(const Model& model);

}  // namespace gemmsmith::cli
