#include "tuner/measure/external_program.hpp"

#include <algorithm>

#include "core/variables.hpp"
#include "kernels/kernel.hpp"
#include "support/text.hpp"
#include "tuner/constants.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith {

ExternalProgram::ExternalProgram(const ProgramOptions& options, std::vector<Family> families, Seconds timeout,
                                 Heartbeat heartbeat, Progress& progress)
    : device_(options.device()),
      families_(std::move(families)),
      progress_(progress),
      client_(options.command, timeout, std::move(heartbeat), progress) {}

/// Only the program knows how it times.
TimingMethod ExternalProgram::start(const MethodChoice& /*choice*/, const std::optional<TimingMethod>& /*stored*/) {
  progress_.note(fmt::format("Tuning on {} with {}, timed by your program", device_.name,
                             counted(to_size(device_.compute_units), "compute unit")));
  return kHostWarm;
}

Intake ExternalProgram::begin(DataType /*dtype*/, const std::vector<Problem>& problems) {
  problems_ = problems;
  return {.width = kSearch.least_width};
}

Measured ExternalProgram::time(const TimeRequest& request) {
  constexpr int kThereAndBack = 2;
  const Job& job = request.job;
  std::vector<Config> configs = request.rivals;
  configs.insert(configs.begin(), job.config);
  const std::vector<Outcome> outcomes = request.rivals.empty()
                                            ? std::vector{client_.time(job.config, job.problem)}
                                            : client_.side_by_side(configs, job.problem, kThereAndBack);
  const auto unanswered = std::ranges::find_if(outcomes, ends_worker, &Outcome::status);
  if (unanswered == outcomes.end()) {
    last_answered_ = job;
  } else if (!is_working(job)) {
    throw Failure(
        "the measuring program {}: {}\nNo configuration is blamed for that. Once it works, the same command continues "
        "from here",
        last_answered_ ? "has stopped working" : "answers no request", unanswered->detail);
  }
  return {outcomes};
}

bool ExternalProgram::is_working(const Job& failed) {
  // A timeout costs more than a crash, and so counts for more.
  constexpr int kMostFailures = 12;
  constexpr int kCostOfTimeout = 4;
  if (last_answered_ && !ends_worker(client_.time(last_answered_->config, last_answered_->problem).status)) return true;
  Random random(1);
  for (int spent = 0; spent < kMostFailures; ++spent) {
    const Family& family = families_[random() % families_.size()];
    const Problem& problem =
        problems_.empty() || spent % 2 == 0 ? failed.problem : problems_[random() % problems_.size()];
    const std::optional<Config> other = sample_config(family, random, [&](const Config& config) {
      return config.text != failed.config.text &&
             Kernel(family, config, device_, problem.dtype).guard().holds(problem_scope(problem));
    });
    if (!other) continue;
    const Status status = client_.time(*other, problem).status;
    if (status == Status::timeout) spent += kCostOfTimeout - 1;
    if (ends_worker(status)) continue;
    last_answered_ = {*other, problem};
    return true;
  }
  return false;
}

}  // namespace gemmsmith
