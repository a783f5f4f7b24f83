#include "tuner/measure/live_device.hpp"

#include <algorithm>

#include "heuristics/timings/timings.hpp"
#include "kernels/edges.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

/// Equal for all trials that one check at the edges serves.
std::string edges_key(const Kernel& kernel, Problem tuned) {
  if (kernel.family().builds_for_each_shape) tuned = {.dtype = tuned.dtype};
  return fmt::format("{} {}", kernel.config().text, kernel.build_key(tuned));
}

const Family* baseline_among(const std::vector<Family>& families) {
  std::vector<const Family*> all;
  for (const Family& family : families) all.push_back(&family);
  return baseline_of(all);
}

}  // namespace

LiveDevice::LiveDevice(std::unique_ptr<DeviceAccess> access, std::size_t jobs, Heartbeat heartbeat, Progress& progress)
    : access_(std::move(access)), jobs_(jobs), heartbeat_(std::move(heartbeat)), progress_(progress) {
  access_->worker().ask_for_quickest_context();
  for (Family& family : access_->families()) {
    if (!family.library.empty()) family.set_library_version(access_->worker().backend_version(family.library));
  }
}

/// Times of different methods are never pooled, so a database goes on as it was.
TimingMethod LiveDevice::start(const MethodChoice& choice, const std::optional<TimingMethod>& stored) {
  const TimingMethod wanted = choice.or_else(stored.value_or(TimingMethod()));
  if (stored && wanted != *stored) {
    progress_.note(fmt::format(
        "warning: the database's last times are from {}, and will not be pooled with the new ones", stored->text()));
  } else if (wanted != choice.or_else({})) {
    progress_.note("The database goes on as it was timed so far; --clock and --cache would start it anew");
  }
  method_ = access_->worker().usable_method(wanted, progress_);
  progress_.note(fmt::format("Tuning on {} (driver {}), timed on {}", device().name, device().driver, method_.text()));
  return method_;
}

Intake LiveDevice::begin(DataType dtype, const std::vector<Problem>& problems) {
  // A GPU's workers are slow to start, so they stay. A CPU's must not go on with the last type's builds.
  if (device().is_cpu()) pool_.reset();
  if (!pool_) pool_ = access_->compilers(jobs_);
  pool_->drop_waiting();
  builds_.clear();
  // The driver then has the baseline in its cache when its turn comes.
  if (const Family* baseline = baseline_among(families()); baseline != nullptr && !device().is_cpu()) {
    const Kernel kernel = kernel_of(baseline->configure({}), dtype);
    for (std::size_t i = 0; i < problems.size() && !kernel.unsupported_reason(); ++i) {
      pool_->submit(kernel, problems[i]);
    }
  }
  const std::size_t builds = kSearch.builds_per_job * pool_->size();
  return {.width = std::max(builds, kSearch.least_width), .lookahead = device().is_cpu() ? 0 : builds};
}

void LiveDevice::prepare(const std::vector<Job>& jobs) {
  for (const Job& job : jobs) build_for(job);
  // A CPU cannot be timed while it builds.
  if (!device().is_cpu()) return;
  for (const Job& job : jobs) await(build_for(job));
}

bool LiveDevice::is_ready(const Job& job) {
  const auto is_done = [](const auto& result) { return result.wait_for(Seconds(0)) == std::future_status::ready; };
  const Build& build = build_for(job);
  return is_done(build.result) && std::ranges::all_of(build.for_edges, is_done) && !pool_->is_opening();
}

Measured LiveDevice::time(const TimeRequest& request) {
  Measured measured = build_and_time(request);
  const Kernel kernel = kernel_of(request.job.config, request.job.problem.dtype);
  if (request.rivals.empty() && measured.outcomes.front().status == Status::ok &&
      kernel.family().role != Role::baseline) {
    if (const Outcome edges = check_edges(kernel, request.job.problem); edges.has_failed()) {
      ++incidents_;
      measured.outcomes = {edges};
    }
  }
  // Nothing is blamed for a device that has stopped working.
  if (measured.is_problem_unusable || std::ranges::any_of(measured.outcomes, &Outcome::has_failed)) require_health();
  return measured;
}

Outcome LiveDevice::check(const Job& job) {
  const Kernel kernel = kernel_of(job.config, job.problem.dtype);
  Outcome outcome = access_->worker().verify(job.config, thorough_problems(kernel, job.problem));
  if (outcome.has_failed()) {
    ++incidents_;
    require_health();
  }
  return outcome;
}

Measured LiveDevice::build_and_time(const TimeRequest& request) {
  const Job& job = request.job;
  if (const Build& build = build_for(job); request.rivals.empty()) {
    // The timing worker has the last word on a build that was for another shape, or that overlapped an incident.
    const Outcome built = await(build);
    if (built.has_failed() && !request.has_run_before && build.incidents_before == incidents_) return {{built}};
  }
  if (const Outcome load = access_->worker().load(job.problem); load.status != Status::ok) return {{load}, true};

  std::vector<Config> configs = request.rivals;
  configs.insert(configs.begin(), job.config);
  const bool is_on_gpu_clock = method_.clock == ClockKind::device && !device().is_cpu();
  const Sampling sampling{.rounds = request.rivals.empty() ? kSearch.rounds : kSearch.side_by_side_rounds,
                          .round_us = is_on_gpu_clock ? kSearch.gpu_round_us : kSearch.round_us,
                          .cutoff_us = request.cutoff_us,
                          .method = method_,
                          .most_private_bytes = request.most_private_bytes};
  std::vector<Outcome> outcomes = access_->worker().measure(configs, job.problem, sampling);
  incidents_ += to_size(std::ranges::count_if(outcomes, &Outcome::has_failed));
  return {std::move(outcomes)};
}

/// Once for each build. `tuned` itself has just been verified.
Outcome LiveDevice::check_edges(const Kernel& kernel, const Problem& tuned) {
  const std::string key = edges_key(kernel, tuned);
  if (sound_at_edges_.contains(key)) return {};
  std::vector<Problem> edges = edge_problems(kernel, tuned);
  std::erase(edges, tuned);
  Outcome outcome = access_->worker().verify(kernel.config(), edges);
  if (outcome.status == Status::ok) sound_at_edges_.insert(key);
  return outcome;
}

void LiveDevice::require_health() {
  if (const auto fault = access_->worker().device_fault()) {
    throw Failure(
        "the device has stopped working: even a kernel that is known to be good fails ({}).\n"
        "All results so far are kept. Once it works again, the same command continues from there",
        *fault);
  }
}

Kernel LiveDevice::kernel_of(const Config& config, DataType dtype) {
  return {*std::ranges::find(families(), config.family, &Family::name), config, device(), dtype};
}

const LiveDevice::Build& LiveDevice::build_for(const Job& job) {
  Build& build = builds_[{job.config.text, job.problem}];
  if (build.result.valid()) return build;
  if (job.is_built_in_turn) {
    std::promise<Outcome> left_to_the_timer;
    left_to_the_timer.set_value({});
    return build = {left_to_the_timer.get_future(), incidents_};
  }
  const Kernel kernel = kernel_of(job.config, job.problem.dtype);
  if (kernel.family().builds_for_each_shape && kernel.family().is_tunable()) {
    for (const Problem& edge : edge_problems(kernel, job.problem)) {
      build.for_edges.push_back(pool_->submit(kernel, edge));
    }
  }
  build.result = pool_->submit(kernel, job.problem);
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
