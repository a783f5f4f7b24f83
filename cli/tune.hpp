// The part of `tune` that `run` shares.
#pragma once

#include "cli/flags.hpp"
#include "cli/workload_flags.hpp"
#include "tuner/session/tuning.hpp"

namespace gemmsmith::cli {

struct TuneFlags {
  WorkloadFlags workload;
  TuningOptions given;  ///< those that need no more than parsing
  std::vector<std::filesystem::path> family_dirs;
  std::filesystem::path replay;
  bool json = false;

  void add_to(CLI::App& command);
  /// Reads the shapes and checks the flags, before anything is written.
  [[nodiscard]] TuningOptions options(const std::filesystem::path& database) const;
};

/// Throws if it was interrupted, or if no shape has a time.
TuningResult tune_with_progress(const TuningOptions& options, const Catalog& catalog);

void print_tuning(const TuningResult& result);
Json tuning_to_json(const TuningResult& result);

}  // namespace gemmsmith::cli
