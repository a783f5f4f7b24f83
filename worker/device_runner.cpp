#include "worker/device_runner.hpp"

#include <algorithm>
#include <chrono>

#include "kernels/manifest.hpp"
#include "runtime/errors.hpp"
#include "worker/backend.hpp"
#include "worker/self_check.hpp"

namespace gemmsmith {
namespace {

constexpr double kMaxCallsInRound = 2000;
/// Past this, a call is its own warm-up and more rounds add little.
constexpr double kSlowCallUs = 300'000;

/// Runs `action`, and records in `outcome` why it failed.
template <typename Action>
void attempt(Outcome& outcome, Action action) {
  try {
    with_public_errors(action);
  } catch (const runtime::Error& error) {
    switch (error.kind()) {
      case runtime::Error::Kind::invalid_input: throw;
      case runtime::Error::Kind::unsupported: outcome = {Status::unsupported, error.what()}; break;
      case runtime::Error::Kind::build_failed: outcome = {Status::build_failed, error.what()}; break;
      case runtime::Error::Kind::opencl: outcome = {Status::launch_failed, error.what()}; break;
    }
  } catch (const std::bad_alloc&) {
    outcome = {Status::unsupported, "the host is out of memory"};
  }
}

/// The host clock covers whatever an application would wait for, which an event of one kernel does not.
double time_calls_us(PreparedGemm& gemm, int calls, void (PreparedGemm::*call)() = &PreparedGemm::enqueue) {
  gemm.finish();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) (gemm.*call)();
  gemm.finish();
  const auto end = std::chrono::steady_clock::now();
  gemm.deactivate();
  return std::chrono::duration<double, std::micro>(end - start).count() / calls;
}

struct Entry {
  std::unique_ptr<PreparedGemm> gemm;
  Outcome outcome;
  int calls_in_round = 1;
  int rounds_left = 0;

  [[nodiscard]] bool is_ok() const { return outcome.status == Status::ok; }
};

/// Times one call, and decides from that how to go on.
void calibrate(Entry& entry, const Sampling& sampling) {
  PreparedGemm& gemm = *entry.gemm;
  const double first_us = time_calls_us(gemm, 1);
  const bool is_hopeless = sampling.cutoff_us > 0 && first_us > sampling.cutoff_us;
  if (is_hopeless || first_us > kSlowCallUs) entry.outcome.samples_us.push_back(first_us);
  entry.rounds_left = is_hopeless ? 0 : first_us > kSlowCallUs ? sampling.rounds / 4 : sampling.rounds;
  entry.calls_in_round = static_cast<int>(std::clamp(sampling.round_us / first_us, 1.0, kMaxCallsInRound));
  if (gemm.packs_rhs()) entry.outcome.rhs_pack_us = time_calls_us(gemm, 1, &PreparedGemm::pack_rhs);
}

void time_in_rounds(std::vector<Entry>& entries, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    for (Entry& entry : entries) {
      if (!entry.is_ok() || entry.rounds_left-- <= 0) continue;
      attempt(entry.outcome, [&] {
        entry.gemm->activate();
        // After another GEMM, the caches hold that one's data, and this one's threads have gone to sleep.
        for (int call = 0; entries.size() > 1 && call <= entry.calls_in_round / 2; ++call) entry.gemm->enqueue();
        entry.outcome.samples_us.push_back(time_calls_us(*entry.gemm, entry.calls_in_round));
      });
    }
  }
}

}  // namespace

DeviceRunner::DeviceRunner(const cl::Device& device, const std::vector<FamilyFiles>& families)
    : description_(describe(device)),
      context_(device),
      queue_(context_, device),
      runtime_(context_(), device(), {.families = families}) {
  description_.half_arithmetic = description_.half_arithmetic || compiles_half_arithmetic(context_);
  for (const FamilyFiles& files : families) {
    const Family family = read_manifest(files);
    families_.emplace(family.name, family);
  }
}

std::string DeviceRunner::backend_version(const std::string& name) const {
  return backend_named(name).version(queue_.getInfo<CL_QUEUE_DEVICE>());
}

std::unique_ptr<PreparedGemm> DeviceRunner::prepare(const Config& config, const Problem& problem) {
  const Kernel kernel = kernel_of(config, problem);
  const std::string& library = kernel.family().library;
  if (library.empty()) return prepare_with_runtime(runtime_, queue_, config.text, problem);
  make_plan(kernel, problem);  // checks the manifest's types and rules, which a library does not
  return backend_named(library).prepare(kernel, problem, queue_);
}

Kernel DeviceRunner::kernel_of(const Config& config, const Problem& problem) const {
  if (!families_.contains(config.family)) throw InputError("the family '{}' was not sent", config.family);
  return {families_.at(config.family), config, description_, problem.dtype};
}

Fixture& DeviceRunner::fixture_for(const Problem& problem) {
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

Outcome DeviceRunner::check_device() {
  Outcome outcome;
  attempt(outcome, [&] {
    if (const Fault fault = run_known_good_kernel(context_, queue_)) outcome = {Status::wrong_result, *fault};
  });
  return outcome;
}

Outcome DeviceRunner::load(const Problem& problem) {
  Outcome outcome;
  attempt(outcome, [&] { fixture_for(problem); });
  return outcome;
}

Outcome DeviceRunner::compile(const Config& config, const Problem& problem) {
  Outcome outcome;
  attempt(outcome, [&] {
    const Kernel kernel = kernel_of(config, problem);
    if (kernel.family().library.empty()) runtime_.compile(config.text, problem);
    if (kernel.builds_by_running()) finish_compiling(kernel, problem);
  });
  return outcome;
}

/// Launches on a small problem that needs the same build, which leaves the code in the driver's own cache.
void DeviceRunner::finish_compiling(const Kernel& kernel, const Problem& problem) {
  Problem small = problem;
  const auto compiled = kernel.compiled_sizes();
  for (const auto& [name, size] : {std::pair("m", &small.m), {"n", &small.n}, {"k", &small.k}, {"b", &small.b}}) {
    if (!compiled.contains(name)) *size = std::min<std::int64_t>(*size, size == &small.b ? 2 : 64);
  }
  Outcome ignored;  // whatever is wrong will show at the real size, where it is recorded
  attempt(ignored, [&] { fixture_for(small).verify(*prepare(kernel.config(), small)); });
}

/// A wrong result gets a second chance only on evidence that an earlier kernel corrupted the data. Otherwise a kernel
/// with a race could pass.
Fault DeviceRunner::verify(PreparedGemm& gemm, const Problem& problem) {
  Fault fault = fixture_for(problem).verify(gemm);
  if (!fault || fixture_for(problem).inputs_are_intact()) return fault;
  corrupted_.splice(corrupted_.end(), loaded_, loaded_.begin());
  return fixture_for(problem).verify(gemm);
}

std::vector<Outcome> DeviceRunner::measure(const std::vector<Config>& configs, const Problem& problem,
                                           const Sampling& sampling) {
  corrupted_.clear();
  std::vector<Entry> entries(configs.size());
  for (std::size_t i = 0; i < configs.size(); ++i) {
    Entry& entry = entries[i];
    attempt(entry.outcome, [&] {
      entry.gemm = prepare(configs[i], problem);
      if (const Fault fault = verify(*entry.gemm, problem)) {
        entry.outcome = {Status::wrong_result, *fault};
      } else if (sampling.checks_inputs && !fixture_for(problem).inputs_are_intact()) {
        entry.outcome = {Status::wrong_result, "A or B was overwritten"};
      } else {
        calibrate(entry, sampling);
      }
    });
  }

  if (!sampling.reference.empty() && std::ranges::any_of(entries, &Entry::is_ok)) {
    Entry& entry = entries.emplace_back();
    attempt(entry.outcome, [&] {
      entry.gemm = prepare(sampling.reference.front(), problem);
      fixture_for(problem).warm_up(*entry.gemm);
      calibrate(entry, {sampling.rounds, sampling.round_us});
    });
  }
  time_in_rounds(entries, sampling.rounds);

  std::vector<Outcome> outcomes;
  for (std::size_t i = 0; i < configs.size(); ++i) {
    Outcome& outcome = outcomes.emplace_back(std::move(entries[i].outcome));
    if (entries.size() > configs.size() && entries.back().is_ok()) {
      outcome.reference_us = entries.back().outcome.time_us();
    }
  }
  return outcomes;
}

}  // namespace gemmsmith
