#include "tuner/worker/laboratory.hpp"

#include <algorithm>
#include <chrono>

namespace gemmsmith {
namespace {

constexpr double kMaxCallsInRound = 2000;
/// Past this, a call is its own warm-up and more rounds add little.
constexpr double kSlowCallUs = 300'000;

/// Runs `action`, and records in `outcome` why it failed.
template <typename Action>
void attempt(Outcome& outcome, Action action) {
  try {
    action();
  } catch (const Unsupported& error) {
    outcome = {Status::unsupported, error.what()};
  } catch (const BuildFailure& error) {
    outcome = {Status::build_failed, error.what()};
  } catch (const cl::Error& error) {
    outcome = {Status::launch_failed, describe(error)};
  } catch (const std::bad_alloc&) {
    outcome = {Status::unsupported, "the host is out of memory"};
  }
}

/// The host clock covers whatever an application would wait for, which an event of one kernel does not.
template <typename Call>
double time_calls_us(const cl::CommandQueue& queue, int calls, Call call) {
  queue.finish();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) call();
  queue.finish();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / calls;
}

struct Entry {
  std::unique_ptr<Contender> contender;
  Outcome outcome;
  int calls_in_round = 1;
  int rounds_left = 0;
};

/// Times one call, and decides from that how to go on.
void calibrate(Entry& entry, const cl::CommandQueue& queue, const Sampling& sampling) {
  Contender& contender = *entry.contender;
  const double first_us = time_calls_us(queue, 1, [&] { contender.enqueue(); });
  const bool is_hopeless = sampling.cutoff_us > 0 && first_us > sampling.cutoff_us;
  if (is_hopeless || first_us > kSlowCallUs) entry.outcome.samples_us.push_back(first_us);
  entry.rounds_left = is_hopeless ? 0 : first_us > kSlowCallUs ? sampling.rounds / 4 : sampling.rounds;
  entry.calls_in_round = static_cast<int>(std::clamp(sampling.round_us / first_us, 1.0, kMaxCallsInRound));
  if (contender.packs_rhs()) entry.outcome.rhs_pack_us = time_calls_us(queue, 1, [&] { contender.pack_rhs(); });
}

}  // namespace

Laboratory::Laboratory(const cl::Device& device, std::vector<Family> families,
                       const std::filesystem::path& cache_folder)
    : description_(describe(device)),
      context_(device),
      queue_(context_, device),
      programs_(context_, device, cache_folder) {
  description_.half_arithmetic = description_.half_arithmetic || compiles_half_arithmetic(context_);
  for (Family& family : families) families_.emplace(family.name, std::move(family));
}

Kernel Laboratory::kernel_of(const Config& config, const Problem& problem) const {
  if (!families_.contains(config.family)) throw InputError("the family '{}' was not sent", config.family);
  return {families_.at(config.family), config, description_, problem.dtype};
}

Fixture& Laboratory::fixture_for(const Problem& problem) {
  const auto found =
      std::find_if(loaded_.begin(), loaded_.end(), [&](const Loaded& each) { return each.problem == problem; });
  if (found != loaded_.end()) {
    loaded_.splice(loaded_.begin(), loaded_, found);
    return found->fixture;
  }
  const std::int64_t bytes = Fixture::bytes_needed(problem, description_);
  constexpr std::size_t kMaxFixtures = 256;
  std::int64_t total = bytes;
  for (const Loaded& each : loaded_) total += each.bytes;
  while (!loaded_.empty() && (total > description_.global_memory / 4 || loaded_.size() >= kMaxFixtures)) {
    total -= loaded_.back().bytes;
    loaded_.pop_back();
  }
  loaded_.push_front({problem, bytes, Fixture(problem, context_, queue_)});
  return loaded_.front().fixture;
}

Outcome Laboratory::load(const Problem& problem) {
  Outcome outcome;
  attempt(outcome, [&] { fixture_for(problem); });
  return outcome;
}

Outcome Laboratory::compile(const Config& config, const Problem& problem) {
  Outcome outcome;
  attempt(outcome, [&] {
    const Kernel kernel = kernel_of(config, problem);
    for (const Launch& launch : make_plan(kernel, problem).launches) programs_.get(launch.program);
    if (kernel.builds_by_running()) finish_compiling(kernel, problem);
  });
  return outcome;
}

/// Launches on a small problem that needs the same build, which leaves the code in the driver's own cache.
void Laboratory::finish_compiling(const Kernel& kernel, const Problem& problem) {
  Problem small = problem;
  const auto compiled = kernel.compiled_sizes();
  for (const auto& [name, size] : {std::pair("m", &small.m), {"n", &small.n}, {"k", &small.k}, {"b", &small.b}}) {
    if (!compiled.contains(name)) *size = std::min<std::int64_t>(*size, size == &small.b ? 2 : 64);
  }
  Outcome ignored;  // whatever is wrong will show at the real size, where it is recorded
  attempt(ignored, [&] { fixture_for(small).verify(*make_contender(kernel, small, programs_, queue_)); });
}

/// A wrong result gets a second chance only on evidence that an earlier kernel spoilt the data. Otherwise a kernel
/// with a race could pass.
Fault Laboratory::verify(Contender& contender, const Problem& problem) {
  Fault fault = fixture_for(problem).verify(contender);
  if (!fault || fixture_for(problem).inputs_are_intact()) return fault;
  loaded_.pop_front();
  return fixture_for(problem).verify(contender);
}

std::vector<Outcome> Laboratory::measure(const std::vector<Config>& configs, const Problem& problem,
                                         const Sampling& sampling) {
  std::vector<Entry> entries(configs.size());
  for (std::size_t i = 0; i < configs.size(); ++i) {
    Entry& entry = entries[i];
    attempt(entry.outcome, [&] {
      entry.contender = make_contender(kernel_of(configs[i], problem), problem, programs_, queue_);
      if (const Fault fault = verify(*entry.contender, problem)) {
        entry.outcome = {Status::wrong_result, *fault};

      } else {
        calibrate(entry, queue_, sampling);
      }
    });
  }

  for (int round = 0; round < sampling.rounds; ++round) {
    for (Entry& entry : entries) {
      if (entry.outcome.status != Status::ok || entry.rounds_left-- <= 0) continue;
      attempt(entry.outcome, [&] {
        entry.contender->activate();
        // After another contender, the caches hold that one's packed data.
        if (entries.size() > 1) entry.contender->enqueue();
        entry.outcome.samples_us.push_back(
            time_calls_us(queue_, entry.calls_in_round, [&] { entry.contender->enqueue(); }));
      });
    }
  }

  std::vector<Outcome> outcomes;
  outcomes.reserve(entries.size());
  for (Entry& entry : entries) outcomes.push_back(std::move(entry.outcome));
  return outcomes;
}

}  // namespace gemmsmith
