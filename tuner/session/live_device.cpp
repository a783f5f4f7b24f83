#include "tuner/session/live_device.hpp"

#include <algorithm>

#include "tuner/search/edges.hpp"

namespace gemmsmith {
namespace {

const Sampling kQuickSampling{.rounds = 3, .round_us = 1000};
const Sampling kPairedSampling{.rounds = 3, .round_us = 600};
const Sampling kNoSampling{.rounds = 1, .round_us = 0};
const Sampling kFinalistSampling{.rounds = 7, .round_us = 3000};

constexpr double kHopeless = 2.5;  // times the best of the shape
constexpr double kLatencyUs = 30;  // a single call also waits for the queue, which a series does not

}  // namespace

std::size_t LiveDevice::begin(Ledger& ledger) {
  // A GPU's workers are slow to start, so they stay. A CPU's must not go on with the last type's builds.
  const Device& device = ledger.timings().device;
  if (!pool_ || device.is_cpu()) pool_.emplace(setup_, jobs_ > 0 ? jobs_ : default_jobs(device));
  pool_->drop_waiting();
  builds_.clear();
  drift_.emplace(ledger, is_drifting_);
  lookahead_ = device.is_cpu() ? 0 : 3 * pool_->size();
  return std::max<std::size_t>(3 * pool_->size(), 6);
}

void LiveDevice::prepare(const Trials& trials, const Ledger& ledger) {
  for (const Trial& trial : trials) build_for(trial, ledger);
  // A CPU cannot be timed while it builds.
  if (!ledger.timings().device.is_cpu()) return;
  for (const Trial& trial : trials) await(build_for(trial, ledger));
}

std::size_t LiveDevice::pick(const std::deque<Trial>& waiting, const Ledger& ledger) {
  const auto is_built = [&](const Trial& trial) {
    return build_for(trial, ledger).wait_for(Seconds(0)) == std::future_status::ready;
  };
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    if (const auto built = std::ranges::find_if(waiting, is_built); built != waiting.end()) {
      return to_size(built - waiting.begin());
    }
    heartbeat_();
  }
}

std::vector<Outcome> LiveDevice::measure(const Trial& trial, Ledger& ledger) {
  Trial paired = trial;
  paired.reference = drift_.value().reference_for(trial.shape);
  std::vector<Outcome> outcomes = build_and_time(paired, ledger);
  const std::size_t first = trial.configs.front();
  if (outcomes.front().status == Status::ok && !ledger.has_time(first) && !ledger.is_baseline(first)) {
    if (auto failure = failure_at_edges(ledger.kernel(ledger.config(first)), ledger.problem(trial.shape))) {
      outcomes.front() = std::move(*failure);
    }
  }
  // Nothing is blamed for a device that has stopped working. To the ledger, a shape that did not load is closed.
  const auto is_failure = [](const Outcome& o) { return o.status != Status::ok && o.status != Status::unsupported; };
  if (ledger.is_closed(trial.shape) || std::ranges::any_of(outcomes, is_failure)) require_health();
  drift_.value().correct(paired, outcomes);
  last_slowdown_ = outcomes.front().slowdown.value_or(last_slowdown_);
  return outcomes;
}

std::vector<Outcome> LiveDevice::build_and_time(const Trial& trial, Ledger& ledger) {
  // A build that is unsupported may have been for another shape, so the timing worker has the last word on that.
  const Outcome build = await(build_for(trial, ledger));
  if (trial.configs.size() == 1 && build.status != Status::ok && build.status != Status::unsupported) return {build};
  if (const Outcome load = timer_.load(ledger.problem(trial.shape)); load.status != Status::ok) {
    ledger.close(trial.shape);
    return {load};
  }
  return time(trial, ledger);
}

std::vector<Outcome> LiveDevice::time(const Trial& trial, Ledger& ledger) {
  std::vector<Config> configs;
  for (const std::size_t config : trial.configs) configs.push_back(ledger.config(config));
  Sampling sampling = configs.size() > 1 ? kFinalistSampling : trial.reference ? kPairedSampling : kQuickSampling;
  if (trial.reference) sampling.reference = {ledger.config(*trial.reference)};
  // The baseline is a yardstick, and gets all its samples however slow it is.
  if (const auto best_us = ledger.best_us(trial.shape);
      best_us && configs.size() == 1 && !ledger.is_baseline(trial.configs[0])) {
    sampling.cutoff_us = std::max(last_slowdown_, 1.0) * (kHopeless * *best_us + kLatencyUs);
  }

  return timer_.measure(configs, ledger.problem(trial.shape), sampling);
}

std::optional<Outcome> LiveDevice::failure_at_edges(const Kernel& kernel, const Problem& tuned) {
  for (const Problem& edge : edge_problems(kernel, tuned)) {
    Outcome outcome = timer_.measure({kernel.config()}, edge, kNoSampling).front();
    outcome.failed_on = edge;
    if (disqualifies(outcome.status) || outcome.status == Status::timeout) return outcome;
  }
  return std::nullopt;
}

void LiveDevice::require_health() {
  if (const auto fault = timer_.device_fault()) {
    throw Error(
        "the device has stopped working: even a kernel that is known to be good fails ({}).\n"
        "All results so far are kept. Once it works again, the same command continues from there",
        *fault);
  }
}

Trials LiveDevice::second_thoughts(std::optional<std::size_t> shape, Ledger& ledger) {
  const auto probe = [&](const Trial& anchor) { return time(anchor, ledger).front(); };
  DriftWatch& drift = drift_.value();

  const auto shift = shape ? drift.check_before(*shape, probe) : drift.check_at_end(probe);
  if (!shift) return {};
  is_drifting_ = true;
  last_slowdown_ = shift->slowdown;
  progress_.note(fmt::format(
      "warning: the device's speed drifts: a kernel on {} now takes {:.2f} times as long. From here on, each time is "
      "corrected by a reference that runs beside it.{}",
      ledger.problem(shift->shape).text(), shift->slowdown,
      shift->slowdown > 1 ? " If it is getting hot, --cooldown helps." : ""));
  return shift->repeats;
}

const std::shared_future<Outcome>& LiveDevice::build_for(const Trial& trial, const Ledger& ledger) {
  std::shared_future<Outcome>& build = builds_[{trial.configs.front(), trial.shape}];
  if (build.valid()) return build;
  if (trial.is_suspect) {
    std::promise<Outcome> left_to_the_timer;
    left_to_the_timer.set_value({});
    return build = left_to_the_timer.get_future();
  }
  return build = pool_.value().submit(ledger.kernel(ledger.config(trial.configs.front())), ledger.problem(trial.shape));
}

Outcome LiveDevice::await(const std::shared_future<Outcome>& build) {
  do {
    heartbeat_();
  } while (build.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready);
  return build.get();
}

}  // namespace gemmsmith
