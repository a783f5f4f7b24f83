#include "tuner/session/live_device.hpp"

#include <algorithm>

#include "tuner/constants.hpp"
#include "tuner/search/edges.hpp"

namespace gemmsmith {
namespace {

SearchConstants::Rounds rounds_for(const Trial& trial) {
  if (trial.configs.size() > 1) return kSearch.finalist_rounds;
  return trial.reference ? kSearch.paired_rounds : kSearch.quick_rounds;
}

bool is_failure(const Outcome& outcome) {
  return outcome.status != Status::ok && outcome.status != Status::unsupported;
}

}  // namespace

LiveDevice::LiveDevice(WorkerSetup setup, std::size_t jobs, Seconds cooldown, Heartbeat heartbeat, Progress& progress)
    : setup_(std::move(setup)),
      jobs_(jobs),
      cooldown_(cooldown),
      heartbeat_(std::move(heartbeat)),
      progress_(progress),
      timer_(setup_, heartbeat_) {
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
  failed_probes_.clear();
  drift_.emplace(history, is_drifting_);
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
    return build_for(trial, history).result.wait_for(Seconds(0)) == std::future_status::ready;
  };
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    const auto built = std::ranges::find_if(waiting, is_built);
    if (built != waiting.end() && !pool_.value().is_opening()) return to_size(built - waiting.begin());
    heartbeat_();
  }
}

std::vector<Outcome> LiveDevice::measure(const Trial& trial, TuningHistory& history) {
  Trial paired = trial;
  paired.reference = drift_.value().reference_for(trial.shape);
  std::vector<Outcome> outcomes = build_and_time(paired, history);
  if (drift_.value().is_doubtful(paired, outcomes)) outcomes = middle_of_three(outcomes, paired, history);
  const std::size_t first = trial.configs.front();
  if (outcomes.front().status == Status::ok && !history.is_baseline(first)) {
    if (auto failure = failure_at_edges(history.kernel(history.config(first)), history.problem(trial.shape))) {
      outcomes.front() = std::move(*failure);
    }
  }
  // Nothing is blamed for a device that has stopped working. To the history, a shape that did not load is closed.
  if (history.is_closed(trial.shape) || std::ranges::any_of(outcomes, is_failure)) require_health();
  drift_.value().correct(paired, outcomes);
  last_slowdown_ = outcomes.front().slowdown.value_or(last_slowdown_);
  return outcomes;
}

std::vector<Outcome> LiveDevice::build_and_time(const Trial& trial, TuningHistory& history) {
  const std::size_t first = trial.configs.front();
  const Build& build = build_for(trial, history);
  if (trial.configs.size() == 1) {
    if (const auto known = failed_probes_.extract({first, trial.shape})) return {known.mapped()};
    // The timing worker has the last word on a build that was for another shape, or that overlapped an incident.
    const Outcome built = await(build);
    if (is_failure(built) && !history.has_time(first) && build.incidents_before == incidents_) return {built};
  }
  if (const Outcome load = timer_.load(history.problem(trial.shape)); load.status != Status::ok) {
    history.close(trial.shape);
    return {load};
  }
  std::vector<Outcome> outcomes = time(trial, history);
  if (trial.reference && std::ranges::any_of(outcomes, ends_worker, &Outcome::status) &&
      is_failure(probe({trial.shape, {*trial.reference}}, history))) {
    return time({trial.shape, trial.configs}, history);  // it was the reference's fault
  }
  return outcomes;
}

/// By the reference's time. A failure ends the tries, and counts.
std::vector<Outcome> LiveDevice::middle_of_three(const std::vector<Outcome>& first, const Trial& trial,
                                                 TuningHistory& history) {
  std::vector<std::vector<Outcome>> tries{first};
  while (tries.size() < 3) {
    pause_for(cooldown_, heartbeat_);
    const std::vector<Outcome>& again = tries.emplace_back(build_and_time(trial, history));
    if (!again.front().reference_us || std::ranges::any_of(again, is_failure)) return again;
  }
  std::ranges::sort(tries, {}, [](const std::vector<Outcome>& each) { return each.front().reference_us; });
  return tries[1];
}

Outcome LiveDevice::probe(const Trial& trial, TuningHistory& history) {
  pause_for(cooldown_, heartbeat_);
  Outcome outcome = time(trial, history).front();
  if (is_failure(outcome)) failed_probes_[{trial.configs.front(), trial.shape}] = outcome;
  return outcome;
}

std::vector<Outcome> LiveDevice::time(const Trial& trial, TuningHistory& history) {
  std::vector<Config> configs;
  for (const std::size_t config : trial.configs) configs.push_back(history.config(config));
  const auto [rounds, round_us] = rounds_for(trial);
  Sampling sampling{rounds, round_us};
  if (trial.reference) sampling.reference = {history.config(*trial.reference)};
  // The baseline is there for comparison, so it gets all its samples however slow it is.
  if (const auto best_us = history.best_us(trial.shape);
      best_us && configs.size() == 1 && !history.is_baseline(trial.configs[0])) {
    sampling.cutoff_us = std::max(last_slowdown_, 1.0) * (kSearch.hopeless * *best_us + kSearch.latency_us);
  }

  std::vector<Outcome> outcomes = timer_.measure(configs, history.problem(trial.shape), sampling);
  incidents_ += to_size(std::ranges::count_if(outcomes, is_failure));
  return outcomes;
}

std::optional<Outcome> LiveDevice::failure_at_edges(const Kernel& kernel, const Problem& tuned) {
  const std::string build = fmt::format("{} {}", kernel.config().text, kernel.build_key(tuned));
  if (sound_at_edges_.contains(build)) return std::nullopt;
  const std::vector<Problem> edges = edge_problems(kernel, tuned);
  for (const Problem& edge : edges) {
    const Sampling once{.rounds = 1, .round_us = 0, .checks_inputs = edge == edges.back()};
    Outcome outcome = timer_.measure({kernel.config()}, edge, once).front();
    outcome.failed_on = edge;
    incidents_ += is_failure(outcome) ? 1 : 0;
    if (is_failure(outcome)) return outcome;
  }
  sound_at_edges_.insert(build);
  return std::nullopt;
}

void LiveDevice::require_health() {
  if (const auto fault = timer_.device_fault()) {
    throw Failure(
        "the device has stopped working: even a kernel that is known to be good fails ({}).\n"
        "All results so far are kept. Once it works again, the same command continues from there",
        *fault);
  }
}

Trials LiveDevice::trials_to_repeat(std::optional<std::size_t> shape, bool is_near_end, TuningHistory& history) {
  const auto time_anchor = [&](const Trial& anchor) { return probe(anchor, history); };
  DriftWatch& drift = drift_.value();
  const auto shift = shape ? drift.check_before(*shape, is_near_end, time_anchor) : drift.check_at_end(time_anchor);
  std::erase_if(failed_probes_, [&](const auto& entry) {
    return history.is_ruled_out(entry.first.first) || history.is_closed(entry.first.second);
  });
  Trials trials;
  for (const auto& [cell, outcome] : failed_probes_) trials.push_back({cell.second, {cell.first}});
  if (!shift) return trials;
  is_drifting_ = true;
  last_slowdown_ = shift->slowdown;
  progress_.note(fmt::format(
      "warning: the device's speed drifts: a kernel on {} now takes {:.2f} times as long. From here on, each time is "
      "corrected by a reference that runs beside it.{}",
      history.problem(shift->shape).text(), shift->slowdown,
      shift->slowdown > 1 ? " If it is getting hot, --cooldown helps." : ""));
  trials.insert(trials.end(), shift->repeats.begin(), shift->repeats.end());
  return trials;
}

const LiveDevice::Build& LiveDevice::build_for(const Trial& trial, const TuningHistory& history) {
  Build& build = builds_[{trial.configs.front(), trial.shape}];
  if (build.result.valid()) return build;
  if (trial.is_suspect) {
    std::promise<Outcome> left_to_the_timer;
    left_to_the_timer.set_value({});
    return build = {left_to_the_timer.get_future(), incidents_};
  }
  const Kernel kernel = history.kernel(history.config(trial.configs.front()));
  return build = {pool_.value().submit(kernel, history.problem(trial.shape)), incidents_};
}

Outcome LiveDevice::await(const Build& build) {
  do {
    heartbeat_();
  } while (build.result.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready);
  return build.result.get();
}

}  // namespace gemmsmith
