#include "worker/device_runner.hpp"

#include <algorithm>

#include "kernels/manifest.hpp"
#include "runtime/errors.hpp"
#include "support/statistics.hpp"
#include "worker/backend.hpp"
#include "worker/host.hpp"
#include "worker/self_check.hpp"

namespace gemmsmith {
namespace {

/// Past this, more rounds add little.
constexpr double kSlowCallUs = 300'000;
// As in a tuning of release 0.1.
constexpr int kHostWarmRounds = 3;
constexpr double kHostWarmRoundUs = 1000;

bool is_out_of_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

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
      case runtime::Error::Kind::opencl:
        outcome = {is_out_of_memory(error.status()) ? Status::unsupported : Status::launch_failed, error.what()};
        break;
    }
  } catch (const std::bad_alloc&) {
    outcome = {Status::unsupported, "the host is out of memory"};
  }
}

}  // namespace

struct DeviceRunner::Entry {
  std::unique_ptr<PreparedGemm> gemm;
  MemoryNeed need;
  Outcome outcome;
  Series series{}, host_warm_series{};
  std::vector<double> host_warm_us;
  int rounds = 0;
};

DeviceRunner::DeviceRunner(const cl::Device& device, const std::vector<FamilyFiles>& families)
    : description_(describe(device)),
      context_(device),
      queue_(context_, device, CL_QUEUE_PROFILING_ENABLE),
      runtime_(context_(), device(), {.families = families}),
      timer_(queue_, description_) {
  description_.half_arithmetic = description_.half_arithmetic || compiles_half_arithmetic(context_);
  for (const FamilyFiles& files : families) {
    const Family family = read_manifest(files);
    families_.emplace(family.name, family);
  }
}

std::string DeviceRunner::backend_version(const std::string& name) const {
  return backend_named(name).version(queue_.getInfo<CL_QUEUE_DEVICE>());
}

std::unique_ptr<PreparedGemm> DeviceRunner::prepare(const Kernel& kernel, const Problem& problem) {
  const std::string& library = kernel.family().library;
  if (library.empty()) return prepare_with_runtime(runtime_, queue_, kernel.config().text, problem);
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
  make_room(bytes + bytes / 2, 0);  // the host reads each result
  loaded_.push_front({problem, bytes, Fixture(problem, context_, queue_)});
  return loaded_.front().fixture;
}

/// A CPU's buffers are the host's memory, and running out of that must not pass for a kernel's crash.
void DeviceRunner::make_room(std::int64_t bytes, std::size_t fixtures_kept) {
  constexpr std::int64_t kForTheDriver = 64 << 20;
  while (description_.is_cpu() && !host_can_allocate(bytes + kForTheDriver)) {
    if (loaded_.size() <= fixtures_kept) throw Unsupported("the host is out of memory");
    loaded_.pop_back();
  }
}

Outcome DeviceRunner::check_device() {
  Outcome outcome;
  attempt(outcome, [&] {
    if (const Fault fault = run_known_good_kernel(context_, queue_)) outcome = {Status::wrong_result, *fault};
  });
  return outcome;
}

Outcome DeviceRunner::check_clock() {
  Outcome outcome;
  attempt(outcome, [&] {
    if (const Fault fault = clock_fault(timer_.queue_timeline())) outcome = {Status::unsupported, *fault};
  });
  return outcome;
}

Outcome DeviceRunner::load(const Problem& problem) {
  Outcome outcome;
  attempt(outcome, [&] {
    fixture_for(problem);
    queue_.finish();
  });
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
  attempt(ignored, [&] {
    make_room(memory_need(make_plan(kernel, small)).temporaries, 0);
    fixture_for(small).verify(*prepare(kernel, small));
  });
}

/// A wrong result gets a second chance only on evidence that an earlier kernel corrupted the data. Otherwise a kernel
/// with a race could pass.
Fault DeviceRunner::verify(PreparedGemm& gemm, const Problem& problem) {
  Fault fault = fixture_for(problem).verify(gemm);
  if (!fault || fixture_for(problem).inputs_are_intact()) return fault;
  corrupted_.splice(corrupted_.end(), loaded_, loaded_.begin());
  return fixture_for(problem).verify(gemm);
}

/// Times one call, and decides from that how to go on.
void DeviceRunner::start_timing(Entry& entry, const Sampling& sampling) {
  PreparedGemm& gemm = *entry.gemm;
  const double call_us = time_once_us(gemm, [&] { gemm.enqueue(0, nullptr); });
  if (gemm.packs_rhs()) entry.outcome.rhs_pack_us = time_once_us(gemm, [&] { gemm.pack_rhs(); });
  entry.rounds = call_us > kSlowCallUs ? sampling.rounds / 4 + 1 : sampling.rounds;
  entry.series = timer_.plan(sampling.method, sampling.round_us, call_us, entry.need.rhs_copy);
  entry.host_warm_series = timer_.plan(kHostWarm, kHostWarmRoundUs, call_us, entry.need.rhs_copy);
  if (sampling.method.cache == CacheState::warm) return;
  make_room(static_cast<std::int64_t>(entry.series.copies - 1) * entry.need.rhs_copy + timer_.bytes_to_allocate(), 1);
  gemm.copy_rhs(entry.series.copies, timer_.cold_cache());
}

/// Each round takes them in turn, so that a change in the device's speed meets them all alike.
void DeviceRunner::time_in_rounds(std::vector<Entry>& entries, const Sampling& sampling) {
  for (int round = 0; round < sampling.rounds; ++round) {
    for (Entry& entry : entries) {
      if (entry.outcome.status != Status::ok || round >= entry.rounds) continue;
      attempt(entry.outcome, [&] {
        const double sample_us = entry.outcome.samples_us.emplace_back(timer_.sample_us(*entry.gemm, entry.series));
        if (round == 0 && sampling.cutoff_us > 0 && sample_us > sampling.cutoff_us) entry.rounds = 1;
        if (!sampling.adds_host_warm || round >= kHostWarmRounds) return;
        entry.host_warm_us.push_back(timer_.sample_us(*entry.gemm, entry.host_warm_series));
        entry.outcome.host_warm_us = median(entry.host_warm_us);
      });
    }
  }
}

std::vector<Outcome> DeviceRunner::measure(const std::vector<Config>& configs, const Problem& problem,
                                           const Sampling& sampling) {
  corrupted_.clear();
  std::vector<Entry> entries(configs.size());
  for (std::size_t i = 0; i < configs.size(); ++i) {
    Entry& entry = entries[i];
    attempt(entry.outcome, [&] {
      const Kernel kernel = kernel_of(configs[i], problem);
      entry.need = memory_need(make_plan(kernel, problem));  // also checks the rules, which a library does not
      fixture_for(problem);
      make_room(entry.need.temporaries, 1);
      entry.gemm = prepare(kernel, problem);
      if (const Fault fault = verify(*entry.gemm, problem)) {
        entry.outcome = {Status::wrong_result, *fault};
      } else if (sampling.checks_inputs && !fixture_for(problem).inputs_are_intact()) {
        entry.outcome = {Status::wrong_result, "A or B was overwritten"};
      } else if (sampling.rounds > 0) {
        start_timing(entry, sampling);
      }
    });
  }

  time_in_rounds(entries, sampling);
  std::vector<Outcome> outcomes;
  for (Entry& entry : entries) outcomes.push_back(std::move(entry.outcome));
  return outcomes;
}

}  // namespace gemmsmith
