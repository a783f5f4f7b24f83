#include "tuner/session/live_device.hpp"

#include <algorithm>

#include "kernels/spec/catalog.hpp"

namespace gemmsmith {
namespace {

constexpr Sampling kQuickSampling{.rounds = 3, .round_us = 1000};
constexpr Sampling kFinalistSampling{.rounds = 7, .round_us = 3000};

constexpr double kHopeless = 2.5;  // times the best of the shape
constexpr double kLatencyUs = 30;  // a single call also waits for the queue, which a series does not

}  // namespace

std::size_t LiveDevice::begin(Ledger& ledger) {
  // A GPU's workers are slow to start, so they stay. A CPU's must not go on with the last type's builds.
  const Device& device = ledger.timings().device;
  if (!pool_ || device.is_cpu()) pool_.emplace(setup_, jobs_ > 0 ? jobs_ : default_jobs(device));
  pool_->drop_waiting();
  builds_.clear();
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
  // A build that is unsupported may have been for another shape, so the timing worker has the last word on that.
  const Outcome build = await(build_for(trial, ledger));
  if (trial.configs.size() == 1 && build.status != Status::ok && build.status != Status::unsupported) return {build};
  const Problem& problem = ledger.problem(trial.shape);
  if (const Outcome load = timer_.load(problem); load.status != Status::ok) {
    ledger.close(trial.shape);
    return {load};
  }
  std::vector<Config> configs;
  for (const std::size_t config : trial.configs) configs.push_back(ledger.config(config));
  Sampling sampling = configs.size() > 1 ? kFinalistSampling : kQuickSampling;
  // The baseline is a yardstick, and gets all its samples however slow it is.
  if (const auto best_us = ledger.best_us(trial.shape);
      best_us && configs.size() == 1 && configs[0].family != kBaselineFamily) {
    sampling.cutoff_us = kHopeless * *best_us + kLatencyUs;
  }
  return timer_.measure(configs, problem, sampling);
}

const std::shared_future<Outcome>& LiveDevice::build_for(const Trial& trial, const Ledger& ledger) {
  std::shared_future<Outcome>& build = builds_[{trial.configs.front(), trial.shape}];
  if (!build.valid()) {
    build = pool_->submit(ledger.kernel(ledger.config(trial.configs.front())), ledger.problem(trial.shape));
  }
  return build;
}

Outcome LiveDevice::await(const std::shared_future<Outcome>& build) {
  do {
    heartbeat_();
  } while (build.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready);
  return build.get();
}

}  // namespace gemmsmith
