// The peer `clblast-tuned`: CLBlast with, for each shape, the fastest parameters that a sweep finds.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "tuner/session/tuning.hpp"

namespace gemmsmith {

/// The name of the back end, and of its tunable family.
inline constexpr const char* kClblast = "clblast";

struct ClblastTuning {
  std::filesystem::path database = {};                  ///< keeps the sweep for next time; empty for none
  std::vector<std::filesystem::path> tuner_files = {};  ///< JSON from CLBlast's own tuners, whose winners take part
  std::optional<std::size_t> configs = {};              ///< at least; by default 100, or 30 on a CPU
};

struct TunedClblast {
  std::vector<Config> winners;  ///< by shape; stock where nothing beat it
  std::size_t fewest_compared;  ///< on any shape that has a winner
};

/// `options` gives the shapes, the worker, the device and the timeout.
TunedClblast tune_clblast(const ClblastTuning& how, TuningOptions options, const Device& device, const Catalog& catalog,
                          Progress& progress);

}  // namespace gemmsmith
