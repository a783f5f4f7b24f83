#include "tuner/session/tuning.hpp"

#include <sched.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "database/reader.hpp"
#include "database/recorder.hpp"
#include "kernels/spec/files.hpp"
#include "tuner/search/search.hpp"
#include "tuner/session/budget.hpp"
#include "tuner/session/compile_pool.hpp"
#include "tuner/session/device_choice.hpp"
#include "tuner/session/lineup.hpp"

namespace gemmsmith {
namespace {

constexpr Sampling kQuickSampling{.rounds = 3, .round_us = 1000};
constexpr Sampling kFinalistSampling{.rounds = 7, .round_us = 3000};

/// Thrown out of a wait when the budget ends or the user interrupts. What was in flight is not recorded.
struct Stop {};

std::size_t default_jobs(const Device& device) {
  constexpr int kMostJobs = 12;  // each holds a context on the device
  cpu_set_t usable;
  const int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
  // A GPU is timed while others compile, and that needs a core of its own.
  return to_size(std::clamp(device.is_cpu() ? cores : cores - 1, 1, kMostJobs));
}

Json settings_of(const TuningOptions& options) {
  Json settings = {{"gemmsmith", GEMMSMITH_VERSION}, {"seed", options.seed}, {"timeout_s", options.timeout.count()}};
  if (options.budget) settings["budget_s"] = options.budget->count();
  if (options.max_measurements) settings["max_measurements"] = *options.max_measurements;
  return settings;
}

class Tuning {
 public:
  Tuning(const TuningOptions& options, const Budget& budget, WorkerSetup setup, Progress& progress,
         const std::atomic<bool>& interrupted)
      : options_(options),
        progress_(progress),
        interrupted_(interrupted),
        setup_(std::move(setup)),
        total_(budget),
        timer_(setup_, [this] { heartbeat(); }) {}

  TuningResult run() {
    std::set<DataType> dtypes;
    for (const Shape& shape : options_.shapes) dtypes.insert(shape.problem.dtype);
    result_.device = timer_.device();
    for (const std::string& note :
         check_families(setup_.families, !options_.families.empty(), result_.device, dtypes)) {
      progress_.note("warning: " + note);
    }
    if (options_.database.has_parent_path()) make_folder(options_.database.parent_path());
    Database database(options_.database, Database::Access::write);
    Recorder recorder(database, result_.device, setup_.families, options_.shapes, settings_of(options_));
    progress_.note(fmt::format("Tuning on {} (driver {})", result_.device.name, result_.device.driver));

    std::optional<CompilePool> pool;
    std::size_t dtypes_left = dtypes.size();
    for (const DataType dtype : dtypes) {
      std::vector<Shape> shapes = options_.shapes;
      std::erase_if(shapes, [&](const Shape& shape) { return shape.problem.dtype != dtype; });
      Ledger ledger(read_timings(database, result_.device, dtype, setup_.families, setup_.timeout.count()),
                    setup_.families, shapes);
      if (const std::size_t known = ledger.timings().attempts.size(); known > 0) {
        progress_.note(fmt::format("Continuing {} from {} stored measurements", name_of(dtype), known));
      }
      part_ = total_.part(dtypes_left--);
      // A GPU's workers are slow to start, so they stay. A CPU's must not go on with the last type's builds.
      if (!pool || result_.device.is_cpu()) {
        pool.emplace(setup_, options_.jobs > 0 ? options_.jobs : default_jobs(result_.device));
      }
      search(ledger, *pool, recorder);
      for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
        if (ledger.ranking(shape).empty()) result_.without_time.push_back(shapes[shape].problem);
      }
    }
    result_.elapsed = total_.elapsed();
    result_.was_interrupted = interrupted_;
    return result_;
  }

 private:
  void search(Ledger& ledger, CompilePool& pool, Recorder& recorder) {
    Search search(ledger, options_.seed, std::max<std::size_t>(3 * pool.size(), 6));
    try {
      for (;;) {
        const Batch batch = search.next(part_->share_spent());
        if (batch.trials.empty()) return;
        phase_ = fmt::format("{} {}", name_of(ledger.timings().dtype), batch.phase);
        run_batch(batch.trials, ledger, pool, recorder);
      }
    } catch (const Stop&) {
      pool.drop_waiting();
      result_.is_exhausted = false;
    }
  }

  void run_batch(const std::vector<Trial>& trials, Ledger& ledger, CompilePool& pool, Recorder& recorder) {
    std::vector<std::shared_future<Outcome>> builds;
    bool would_disturb = false;
    for (const Trial& trial : trials) {
      const Kernel kernel = ledger.kernel(ledger.config(trial.configs.front()));
      builds.push_back(pool.submit(kernel, ledger.problem(trial.shape)));
      would_disturb = would_disturb || kernel.builds_by_running();
    }
    if (would_disturb) std::for_each(builds.begin(), builds.end(), [&](const auto& build) { await(build); });

    for (std::size_t i = 0; i < trials.size(); ++i) {
      Trial trial = trials[i];
      if (std::any_of(trial.configs.begin(), trial.configs.end(), [&](auto c) { return ledger.is_ruled_out(c); })) {
        continue;
      }
      if (ledger.is_closed(trial.shape)) continue;
      heartbeat();
      while (!part_->allows(trial.configs.size())) trial.configs.pop_back();
      const std::vector<Outcome> outcomes = run_trial(trial, ledger, await(builds[i]));
      for (std::size_t j = 0; j < outcomes.size(); ++j) {
        record(trial.configs[j], trial.shape, outcomes[j], ledger, recorder);
      }
    }
  }

  std::vector<Outcome> run_trial(const Trial& trial, Ledger& ledger, const Outcome& build) {
    // A build that is unsupported may have been for another shape, so the timing worker has the last word on that.
    if (trial.configs.size() == 1 && build.status != Status::ok && build.status != Status::unsupported) return {build};
    const Problem& problem = ledger.problem(trial.shape);
    if (const Outcome load = timer_.load(problem); load.status != Status::ok) {
      ledger.close(trial.shape);
      return {load};
    }
    std::vector<Config> configs;
    for (const std::size_t config : trial.configs) configs.push_back(ledger.config(config));
    Sampling sampling = configs.size() > 1 ? kFinalistSampling : kQuickSampling;
    sampling.cutoff_us = trial.cutoff_us;
    return timer_.measure(configs, problem, sampling);
  }

  void record(std::size_t config, std::size_t shape, const Outcome& outcome, Ledger& ledger, Recorder& recorder) {
    recorder.record(ledger.config(config), ledger.problem(shape), outcome);
    ledger.record({shape, config, outcome.status, outcome.status == Status::ok ? outcome.time_us() : 0});
    total_.count_measurement();
    part_->count_measurement();
    ++result_.counts[outcome.status];
    ++measured_;
    // The first failure of each kind in a family is shown in full, and the rest are in the database.
    if (outcome.status == Status::ok || !shown_.emplace(ledger.config(config).family, outcome.status).second) return;
    progress_.note(fmt::format("warning: {} on {}: {}: {:.4000}", ledger.config(config).text,
                               ledger.problem(shape).text(), name_of(outcome.status), outcome.detail));
  }

  const Outcome& await(const std::shared_future<Outcome>& build) {
    do {
      heartbeat();
    } while (build.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready);
    return build.get();
  }

  void heartbeat() {
    if (!part_) return;  // still opening the device
    if (interrupted_ || part_->share_spent() >= 1) throw Stop();
    const std::size_t failed = measured_ - (result_.counts.contains(Status::ok) ? result_.counts.at(Status::ok) : 0);
    progress_.show({total_.share_spent(), total_.time_left(),
                    fmt::format("{}: {} measured, {} failed", phase_, measured_, failed)});
  }

  const TuningOptions& options_;
  Progress& progress_;
  const std::atomic<bool>& interrupted_;
  WorkerSetup setup_;
  Budget total_;
  std::optional<Budget> part_;  ///< of the data type being tuned
  WorkerClient timer_;          ///< the one worker that measures
  TuningResult result_;
  std::string phase_;
  std::size_t measured_ = 0;
  std::set<std::pair<std::string, Status>> shown_;
};

}  // namespace

TuningResult tune(const TuningOptions& options, const Catalog& catalog, Progress& progress,
                  const std::atomic<bool>& interrupted) {
  const Budget budget(options.budget, options.max_measurements);
  const Inventory inventory = take_inventory(options.worker);
  WorkerSetup setup{options.worker, choose_device(inventory.devices, options.device),
                    choose_families(catalog, options.families, inventory.clblast_version), options.timeout};
  if (const auto advice = hidden_nvidia_advice(inventory.devices)) progress.note("warning: " + *advice);
  return Tuning(options, budget, std::move(setup), progress, interrupted).run();
}

}  // namespace gemmsmith
