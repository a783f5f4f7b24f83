#include "tuner/session/live_device.hpp"

#include <algorithm>

#include "kernels/edges.hpp"
#include "tuner/constants.hpp"
#include "tuner/search/spills.hpp"

namespace gemmsmith {
namespace {

/// `compare` needs some cells that a tuning of release 0.1 has too: the first on a shape, and its fastest.
bool adds_host_warm(const Trial& trial, const TuningHistory& history) {
  if (history.timings().method == kHostWarm || history.timings().shapes[trial.shape].count == 0) return false;
  if (trial.configs.size() == 1) return history.times_on(trial.shape).size() < kSearch.host_warm_cells;
  return std::ranges::any_of(
      trial.configs, [&](std::size_t config) { return history.standing(config, trial.shape).compared_us.empty(); });
}

/// Equal for all trials that one check at the edges serves.
std::string edges_key(const Kernel& kernel, Problem tuned) {
  if (kernel.family().builds_for_each_shape) tuned = {.dtype = tuned.dtype};
  return fmt::format("{} {}", kernel.config().text, kernel.build_key(tuned));
}

}  // namespace

LiveDevice::LiveDevice(WorkerSetup setup, std::size_t jobs, Heartbeat heartbeat, Progress& progress)
    : setup_(std::move(setup)),
      jobs_(jobs),

      heartbeat_(std::move(heartbeat)),
      progress_(progress),
      timer_(setup_, heartbeat_) {
  timer_.ask_for_quickest_context();
  for (Family& family : setup_.families) {
    if (!family.library.empty()) family.set_library_version(timer_.backend_version(family.library));
  }
}

std::size_t LiveDevice::begin(TuningHistory& history) {
  // A GPU's workers are slow to start, so they stay. A CPU's must not go on with the last type's builds.
  const Device& device = history.timings().device;
  if (!pool_ || device.is_cpu()) pool_.emplace(setup_, jobs_ > 0 ? jobs_ : default_jobs(device, setup_.cores));
  pool_->drop_waiting();
  builds_.clear();
  // The driver then has the baseline in its cache when its turn comes.
  if (const Family* baseline = history.timings().baseline(); baseline != nullptr && !device.is_cpu()) {
    const Kernel kernel = history.kernel(baseline->configure({}));
    for (std::size_t shape = 0; shape < history.shape_count() && !kernel.unsupported_reason(); ++shape) {
      pool_->submit(kernel, history.problem(shape));
    }
  }
  lookahead_ = device.is_cpu() ? 0 : kSearch.builds_per_job * pool_->size();
  return std::max(kSearch.builds_per_job * pool_->size(), kSearch.least_width);
}

void LiveDevice::prepare(const Trials& trials, const TuningHistory& history) {
  for (const Trial& trial : trials) build_for(trial, history);
  // A CPU cannot be timed while it builds.
  if (!history.timings().device.is_cpu()) return;
  for (const Trial& trial : trials) await(build_for(trial, history));
}

std::size_t LiveDevice::pick(const std::deque<Trial>& waiting, const TuningHistory& history) {
  const auto is_built = [&](const Trial& trial) {
    const auto is_ready = [](const auto& result) { return result.wait_for(Seconds(0)) == std::future_status::ready; };
    const Build& build = build_for(trial, history);
    return is_ready(build.result) && std::ranges::all_of(build.for_edges, is_ready);
  };
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    const auto built = std::ranges::find_if(waiting, is_built);
    if (built != waiting.end() && !pool_.value().is_opening()) return to_size(built - waiting.begin());
    heartbeat_();
  }
}

std::vector<Outcome> LiveDevice::measure(const Trial& trial, TuningHistory& history) {
  const std::size_t first = trial.configs.front();
  std::vector<Outcome> outcomes;
  if (!trial.variant) outcomes = build_and_time(trial, history);
  if (trial.variant || (outcomes.size() == 1 && outcomes.front().status == Status::ok && !history.is_baseline(first))) {
    const Kernel kernel = history.kernel(history.config(first));
    const Outcome check = trial.variant ? timer_.verify(kernel.config(), thorough_problems(kernel, *trial.variant))
                                        : check_edges(kernel, history.problem(trial.shape));
    if (check.has_failed()) {
      ++incidents_;
      outcomes = {check};
    }
    if (trial.variant && check.status == Status::ok) history.pass_check(first, *trial.variant);
  }
  // Nothing is blamed for a device that has stopped working. To the history, a shape that did not load is closed.
  if (history.is_closed(trial.shape) || std::ranges::any_of(outcomes, &Outcome::has_failed)) require_health();
  return outcomes;
}

std::vector<Outcome> LiveDevice::build_and_time(const Trial& trial, TuningHistory& history) {
  const std::size_t first = trial.configs.front();
  const Build& build = build_for(trial, history);
  if (trial.configs.size() == 1) {
    // The timing worker has the last word on a build that was for another shape, or that overlapped an incident.
    const Outcome built = await(build);
    if (built.has_failed() && !history.has_time(first) && build.incidents_before == incidents_) return {built};
  }
  if (const Outcome load = timer_.load(history.problem(trial.shape)); load.status != Status::ok) {
    history.close(trial.shape);
    return {load};
  }
  return time(trial, history);
}

std::vector<Outcome> LiveDevice::time(const Trial& trial, TuningHistory& history) {
  std::vector<Config> configs;
  for (const std::size_t config : trial.configs) configs.push_back(history.config(config));
  const bool is_on_gpu_clock =
      history.timings().method.clock == ClockKind::device && !history.timings().device.is_cpu();
  Sampling sampling{.rounds = configs.size() > 1 ? kSearch.side_by_side_rounds : kSearch.rounds,
                    .round_us = is_on_gpu_clock ? kSearch.gpu_round_us : kSearch.round_us,
                    .method = history.timings().method,
                    .adds_host_warm = adds_host_warm(trial, history)};
  // The baseline is there for comparison, so it gets all its samples however slow it is.
  if (const auto best_us = history.best_us(trial.shape);
      best_us && configs.size() == 1 && !history.is_baseline(trial.configs[0])) {
    sampling.cutoff_us = kSearch.hopeless * *best_us;
    // A CPU's private memory is its stack, which says little about speed.
    if (!trial.runs_if_it_spills && !history.has_time(trial.configs[0]) && !history.timings().device.is_cpu()) {
      sampling.most_private_bytes = private_memory_limit(history, configs[0].family).value_or(INT32_MAX);
    }
  }

  std::vector<Outcome> outcomes = timer_.measure(configs, history.problem(trial.shape), sampling);
  incidents_ += to_size(std::ranges::count_if(outcomes, &Outcome::has_failed));
  return outcomes;
}

/// Once for each build. `tuned` itself has just been verified.
Outcome LiveDevice::check_edges(const Kernel& kernel, const Problem& tuned) {
  const std::string key = edges_key(kernel, tuned);
  if (sound_at_edges_.contains(key)) return {};
  std::vector<Problem> edges = edge_problems(kernel, tuned);
  std::erase(edges, tuned);
  Outcome outcome = timer_.verify(kernel.config(), edges);
  if (outcome.status == Status::ok) sound_at_edges_.insert(key);
  return outcome;
}

void LiveDevice::require_health() {
  if (const auto fault = timer_.device_fault()) {
    throw Failure(
        "the device has stopped working: even a kernel that is known to be good fails ({}).\n"
        "All results so far are kept. Once it works again, the same command continues from there",
        *fault);
  }
}

const LiveDevice::Build& LiveDevice::build_for(const Trial& trial, const TuningHistory& history) {
  const Problem problem = trial.variant.value_or(history.problem(trial.shape));
  Build& build = builds_[{trial.configs.front(), problem}];
  if (build.result.valid()) return build;
  if (trial.builds_in_timer) {
    std::promise<Outcome> left_to_the_timer;
    left_to_the_timer.set_value({});
    return build = {left_to_the_timer.get_future(), incidents_};
  }
  const Kernel kernel = history.kernel(history.config(trial.configs.front()));
  if (kernel.family().builds_for_each_shape && kernel.family().is_tunable()) {
    for (const Problem& edge : edge_problems(kernel, problem)) {
      build.for_edges.push_back(pool_.value().submit(kernel, edge));
    }
  }
  build.result = pool_.value().submit(kernel, problem);
  build.incidents_before = incidents_;
  return build;
}

Outcome LiveDevice::await(const Build& build) {
  do {
    heartbeat_();
  } while (build.result.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready);
  return build.result.get();
}

}  // namespace gemmsmith
