// Times a model's choices beside other libraries: the same shapes, data and protocol, in interleaved rounds.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "heuristics/selector/model.hpp"
#include "kernels/catalog.hpp"
#include "tuner/bench/tuned_clblast.hpp"

namespace gemmsmith {

/// Our name beside those of the peers.
inline constexpr const char* kOurName = "gemmsmith";

inline constexpr const char* kTunedClblast = "clblast-tuned";
/// The peer that runs, on each shape, the fastest configuration in a database.
inline constexpr const char* kBestMeasured = "best-measured";

/// Before the name of a file: the peer that runs the choices of another model.
inline constexpr std::string_view kModelPeer = "model:";

inline constexpr Sampling kBenchSampling{.rounds = 7, .round_us = 20'000};

/// The libraries as they ship, with the usual baseline first, and then kTunedClblast and kBestMeasured.
std::vector<std::string> peer_names();

struct BenchOptions {
  std::vector<Shape> shapes;
  Command worker;
  std::string device = {};  ///< if empty, one that the model was tuned on
  std::vector<std::string> peers = {};
  Seconds timeout{60};
  std::filesystem::path database = {};  ///< for kBestMeasured
  ClblastTuning clblast = {};           ///< for kTunedClblast
  TimingMethod method = {};
};

struct BenchRow {
  Shape shape;
  std::string config;
  std::map<std::string, Outcome> outcomes;               ///< by our name and the peers'
  std::map<std::string, std::string> peer_configs = {};  ///< of those that choose one for each shape
};

struct BenchResult {
  Device device;
  std::map<std::string, std::string> versions;  ///< by peer
  std::vector<BenchRow> rows;
  TimingMethod method = {};  ///< the same for all

  /// The peer's time over ours, on the shapes where both have one.
  [[nodiscard]] std::vector<double> speedups_over(const std::string& peer) const;
};

BenchResult bench(const Model& model, const BenchOptions& options, const Catalog& catalog, Progress& progress);

}  // namespace gemmsmith
