// One tuning: asks the search what to measure, has a Measurer do it, and records every result as it arrives.
#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "heuristics/fit/fit_tree.hpp"
#include "kernels/catalog.hpp"
#include "support/progress.hpp"
#include "tuner/measure/program_client.hpp"
#include "tuner/measure/replay.hpp"
#include "tuner/search/peer_search.hpp"
#include "tuner/search/shard.hpp"
#include "tuner/session/allowed_values.hpp"
#include "tuner/transport/worker_client.hpp"
#include "workloads/domain.hpp"

namespace gemmsmith {

struct TuningOptions {
  std::vector<Shape> shapes;       ///< without repeats; if empty, those of the replayed table, or only the domain
  std::filesystem::path database;  ///< if empty, nothing is stored
  Command worker;
  std::string device = {};
  std::vector<std::string> families = {};  ///< if empty, all that are swept by default
  AllowedValues allowed = {};
  bool is_exhaustive = false;
  std::optional<Seconds> budget = {};
  std::optional<std::size_t> max_measurements = {};
  MethodChoice method = {};  ///< where it names none, that of the database, or else the default
  bool times_baseline = true;
  Seconds timeout{10};
  Seconds cooldown{0};  ///< before each measurement
  Seconds reconnect = kUsualReconnect;
  Shard shard = {};
  std::uint64_t seed = 1;
  std::size_t jobs = 0;                           ///< workers that compile; 0 picks a number from the cores
  std::optional<std::size_t> nearby_shapes = {};  ///< at most, for each data type; by default by the number of shapes
  std::vector<Shape> ranges = {};                 ///< that `shapes` sample
  FitOptions fit = {};  ///< that will follow; the limit on packings is by default as the ranges ask
  std::optional<ReplayOptions> replay = {};  ///< a table that stands in for the device
  ProgramOptions program = {};               ///< likewise
  std::optional<PeerGoal> peer_goal = {};    ///< for the search of a peer, in place of ours
  /// To cover as well. By default that is `any`, unless ranges, `nearby_shapes` or `is_exhaustive` say what to time.
  std::optional<Domain> domain = {};
  std::set<DataType> dtypes = {};  ///< to tune the domain in, where there are no shapes
};

struct TuningResult {
  Device device;
  Seconds elapsed{0};
  std::map<Status, std::size_t> counts = {};  ///< of this run
  std::size_t shapes = 0;
  std::size_t nearby_shapes = 0;           ///< those that have a time
  std::size_t drawn_shapes = 0;            ///< from the domain, likewise
  std::vector<Problem> without_time = {};  ///< even counting earlier runs
  std::vector<Timings> timings = {};       ///< by data type, earlier runs included
  TimingMethod method = {};
  bool was_interrupted = false;
  bool is_exhausted = true;  ///< there was nothing left to measure

  /// For one of `without_time`.
  [[nodiscard]] std::string why_untimed(const Problem& problem) const;
};

/// Stops early, with everything recorded so far kept, once `interrupted` is set.
TuningResult tune(const TuningOptions& options, const Catalog& catalog, Progress& progress,
                  const std::atomic<bool>& interrupted);

}  // namespace gemmsmith
