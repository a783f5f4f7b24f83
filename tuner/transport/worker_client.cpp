#include "tuner/transport/worker_client.hpp"

#include <algorithm>

namespace gemmsmith {
namespace {

using RequestKind = Request::Kind;

/// In a row, for one request. A kernel that restarts its board must not be tried for ever.
constexpr int kMostCuts = 3;

/// After these the worker's memory or its context may be damaged.
bool corrupts_worker(const Outcome& outcome) {
  return outcome.status == Status::wrong_result || outcome.status == Status::launch_failed;
}

/// A wrong result is never retried, or a kernel with a race could pass. Nor is a timeout, which is dear to repeat.
bool may_be_transient(const Outcome& outcome) {
  return outcome.status == Status::crashed || outcome.status == Status::launch_failed ||
         outcome.status == Status::build_failed;
}

}  // namespace

void WorkerClient::start(bool bypass_cache) {
  if (process_) return;
  Request request{.kind = RequestKind::open,
                  .device = setup_.device_index,
                  .bypass_cache = bypass_cache,
                  .quickest_context = wants_quickest_context_};
  for (const Family& family : setup_.families) request.families.push_back(family.files);
  for (int tries = 1; !process_; ++tries) {
    if (setup_.claim != nullptr) cuts_before_ = setup_.claim->cuts(heartbeat_);
    try {
      auto process = std::make_unique<Process>(setup_.command);
      const Device found = ask(*process, request, until_cut()).device;
      if (device_ && !device_->is_same_as(found)) {
        throw Failure("the device has changed to {} with driver {}, so its times would not compare", found.name,
                      found.driver);
      }
      device_ = found;
      process_ = std::move(process);
    } catch (const ProcessFailure&) {
      if (tries == kMostCuts || !was_cut()) throw;
    }
  }
  loaded_.clear();
  has_run_kernels_ = false;
  built_.clear();
}

/// A connection that died in silence would otherwise be waited for until the request's own timeout.
Heartbeat WorkerClient::until_cut() {
  return [this] {
    if (heartbeat_) heartbeat_();
    if (setup_.claim != nullptr && setup_.claim->cuts_so_far() > cuts_before_) {
      throw ProcessFailure("the connection was lost");
    }
  };
}

bool WorkerClient::was_cut() { return setup_.claim != nullptr && setup_.claim->cuts(heartbeat_) > cuts_before_; }

const Device& WorkerClient::device() {
  start();
  return device_.value();
}

std::string WorkerClient::backend_version(const std::string& name) {
  start();
  return ask(*process_, {.kind = RequestKind::version, .name = name}, heartbeat_).version;
}

Precompiled WorkerClient::binaries(const Config& config, const Problem& problem) {
  start();
  return ask(*process_, {RequestKind::binaries, {config}, problem}, heartbeat_, setup_.timeout).binaries;
}

std::optional<std::string> WorkerClient::clock_fault() {
  const Outcome check = with_retry({RequestKind::check_clock}).front();
  return check.status == Status::ok ? std::nullopt : std::optional(check.detail);
}

TimingMethod WorkerClient::usable_method(TimingMethod wanted, Progress& progress) {
  const std::optional<std::string> fault = wanted.clock == ClockKind::host ? std::nullopt : clock_fault();
  if (!fault) return wanted;
  progress.note(
      fmt::format("warning: the device's clock cannot be used: {}. The host's clock takes the times instead", *fault));
  wanted.clock = ClockKind::host;
  return wanted;
}

std::optional<std::string> WorkerClient::device_fault() {
  constexpr int kTries = 3;  // a driver takes a moment to reset its GPU
  std::string fault;
  for (int tries = 0; tries < kTries; ++tries) {
    pause_for(Seconds(tries), heartbeat_);
    try {
      const Outcome outcome = outcomes_of({RequestKind::check}, std::max(setup_.timeout, Seconds(20))).front();
      if (outcome.status == Status::ok) return std::nullopt;
      fault = fmt::format("{}: {}", name_of(outcome.status), outcome.detail);
    } catch (const Failure& error) {
      fault = error.what();
    }
    process_.reset();
  }
  return fault;
}

/// CLBlast builds all of its kernels at once, which takes many times as long as one of ours.
Seconds WorkerClient::timeout_for(const std::vector<Config>& configs) const {
  Seconds timeout = configs.empty() ? kPreparationTimeout : Seconds(0);
  for (const Config& config : configs) {
    const auto is_library = [&](const Family& each) { return each.name == config.family && !each.library.empty(); };
    timeout += setup_.timeout + Seconds(std::ranges::any_of(setup_.families, is_library) ? 60 : 0);
  }
  return timeout;
}

std::vector<Outcome> WorkerClient::try_once(const Request& request, Seconds timeout) {
  start();
  const std::size_t count = std::max<std::size_t>(request.configs.size(), 1);
  std::unique_ptr<Process> process = std::move(process_);  // only a worker that answered well is put back
  try {
    std::vector<Outcome> outcomes = ask(*process, request, until_cut(), timeout).outcomes;
    if (std::ranges::none_of(outcomes, corrupts_worker)) process_ = std::move(process);
    return outcomes;
  } catch (const ProcessTimeout& error) {
    return std::vector(count, Outcome{Status::timeout, error.what()});
  } catch (const ProcessFailure& error) {
    return std::vector(count, Outcome{Status::crashed, error.what()});
  } catch (const Refusal& error) {
    return std::vector(count, Outcome{Status::launch_failed, error.what()});
  }
}

std::vector<Outcome> WorkerClient::outcomes_of(const Request& request, Seconds timeout) {
  for (int tries = 1;; ++tries) {
    std::vector<Outcome> outcomes = try_once(request, timeout);
    if (!ends_worker(outcomes.front().status) || tries == kMostCuts || !was_cut()) return outcomes;
    if (request.kind == RequestKind::measure) load(request.problem);
  }
}

/// The worker may have been killed from outside, worn out by a leak, or harmed by an earlier kernel or a damaged cache.
/// So a failure counts only if a new worker repeats it without that cache, or if it also failed the last time that
/// it was timed after others.
std::vector<Outcome> WorkerClient::with_retry(const Request& request) {
  const bool is_after_others = process_ != nullptr && has_run_kernels_;
  std::vector<Outcome> outcomes = outcomes_of(request, timeout_for(request.configs));
  has_run_kernels_ = true;
  retire_if_grown(request);
  const Outcome first = outcomes.front();
  const std::string name = request.configs.empty() ? "" : request.configs.front().text;
  if (is_after_others && first.status == Status::ok && request.sampling.rounds > 0) retried_.erase(name);
  if (outcomes.size() > 1 || !may_be_transient(first) || !retried_.insert(name).second) return outcomes;

  process_.reset();
  try {
    start(true);
  } catch (const Failure&) {
    return outcomes;  // `device_fault` will tell
  }
  if (request.kind == RequestKind::measure && load(request.problem).status != Status::ok) return outcomes;
  outcomes = outcomes_of(request, timeout_for(request.configs));
  if (outcomes.front().status == Status::ok) {
    outcomes.front().detail = fmt::format("passed in a new worker, after {}: {}", name_of(first.status), first.detail);
    if (!std::exchange(has_cleared_cache_, true)) ask(*process_, {RequestKind::clear_cache}, heartbeat_);
  }
  process_.reset();
  return outcomes;
}

/// A driver keeps about half a megabyte of each build. The worker that times is dear to replace, since it holds the
/// data, so on a large device it gets longer.
void WorkerClient::retire_if_grown(const Request& request) {
  constexpr std::int64_t kMemoryForEachBuild = 32 << 20;
  constexpr std::int64_t kFewestBuilds = 128;
  const std::int64_t most_builds = request.kind == RequestKind::compile ? 512 : 2048;
  for (const Config& config : request.configs) {
    Problem sizeless = request.problem;
    sizeless.m = sizeless.n = sizeless.k = sizeless.b = 1;
    sizeless.rhs_constant = true;
    built_.insert(fmt::format("{} {} {}", config.text, name_of(sizeless.dtype), sizeless.text()));
  }
  if (std::ssize(built_) >=
      std::clamp(device_.value().global_memory / kMemoryForEachBuild, kFewestBuilds, most_builds)) {
    process_.reset();
  }
}

Outcome WorkerClient::compile(const Config& config, const Problem& problem) {
  return with_retry({RequestKind::compile, {config}, problem}).front();
}

Outcome WorkerClient::load(const Problem& problem) {
  start();
  if (loaded_.contains(problem)) return {};
  const Request request{RequestKind::load, {}, problem};
  Outcome outcome = outcomes_of(request, kPreparationTimeout).front();
  if (may_be_transient(outcome)) outcome = outcomes_of(request, kPreparationTimeout).front();
  if (outcome.status != Status::ok) return {Status::unsupported, outcome.detail};
  constexpr double kSmallFlops = 1e8;
  std::erase_if(loaded_, [](const Problem& each) { return each.flops() > kSmallFlops; });
  loaded_.insert(problem);
  return {};
}

std::vector<Outcome> WorkerClient::measure(const std::vector<Config>& configs, const Problem& problem,
                                           const Sampling& sampling) {
  std::vector<Outcome> outcomes(configs.size(), load(problem));
  if (outcomes.front().status != Status::ok) return outcomes;
  outcomes = with_retry({RequestKind::measure, configs, problem, sampling});
  // Only one of them may be to blame, or they may not fit in memory together.
  // The first runs again at the end, since a fault may show only after others.
  std::vector<std::size_t> suspects;
  for (std::size_t i = 0; configs.size() > 1 && i < configs.size(); ++i) {
    if (outcomes[i].status != Status::ok && outcomes[i].status != Status::wrong_result) suspects.push_back(i);
  }
  const auto measure_alone = [&](std::size_t i) { outcomes[i] = measure({configs[i]}, problem, sampling).front(); };
  std::ranges::for_each(suspects, measure_alone);
  if (suspects.size() > 1 && outcomes[suspects.front()].status == Status::ok) measure_alone(suspects.front());
  return outcomes;
}

Outcome WorkerClient::verify(const Config& config, const std::vector<Problem>& problems) {
  Outcome all{Status::unsupported, "there is no problem to check it on"};
  for (const Problem& problem : problems) {
    const bool is_smallest = problem == std::ranges::min(problems, {}, &Problem::flops);
    Outcome outcome = measure({config}, problem, {.rounds = 0, .checks_inputs = is_smallest}).front();
    if (outcome.status != Status::ok) outcome.failed_on = problem;
    if (outcome.has_failed()) return outcome;
    if (all.status != Status::ok) all = outcome;
  }
  return all;
}

}  // namespace gemmsmith
