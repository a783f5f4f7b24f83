#include "worker/device_runner.hpp"

#include <algorithm>

#include "core/epilogue.hpp"
#include "kernels/manifest.hpp"
#include "kernels/rhs_copy.hpp"
#include "runtime/errors.hpp"
#include "runtime/verify/build_check.hpp"
#include "runtime/verify/self_check.hpp"
#include "support/statistics.hpp"
#include "worker/backend.hpp"
#include "worker/cubin.hpp"
#include "worker/library_epilogue.hpp"

namespace gemmsmith {
namespace {

/// Past this, more rounds add little.
constexpr double kSlowCallUs = 300'000;

Device opened_device(const cl::CommandQueue& queue) {
  Device device = describe(queue.getInfo<CL_QUEUE_DEVICE>());
  device.half_arithmetic = device.half_arithmetic || compiles_half_arithmetic(queue.getInfo<CL_QUEUE_CONTEXT>());
  return device;
}

Fixture::Gemm runs_of(PreparedGemm& gemm) { return std::bind_front(&PreparedGemm::run, &gemm); }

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
  std::optional<std::int32_t> private_bytes;
  Outcome outcome;
  Series series{};
  int rounds = 0;
};

DeviceRunner::DeviceRunner(cl::CommandQueue queue, const std::vector<FamilyFiles>& families)
    : queue_(std::move(queue)),
      description_(opened_device(queue_)),
      context_(queue_.getInfo<CL_QUEUE_CONTEXT>()),
      runtime_(context_(), queue_.getInfo<CL_QUEUE_DEVICE>()(), {.families = families}),
      programs_(context_, queue_.getInfo<CL_QUEUE_DEVICE>(), runtime::default_cache_folder()),
      timer_(queue_, description_),
      fixtures_(description_, queue_) {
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
  if (library.empty()) {
    // Weights are timed in the form that a layer keeps. Where that is B as it is, all kernels share its cold copies.
    const WeightStorage storage = is_aligned_by_copy(kernel, problem) ? WeightStorage::copied : WeightStorage::in_place;
    return prepare_with_runtime(runtime_, queue_, kernel.config().text, problem, storage);
  }
  std::unique_ptr<PreparedGemm> bare = backend_named(library).prepare(kernel, without_epilogue(problem), queue_);
  if (!has_epilogue(problem)) return bare;
  return with_epilogue(std::move(bare), make_plan(kernel, problem), programs_, queue_);
}

Kernel DeviceRunner::kernel_of(const Config& config, const Problem& problem) const {
  if (!families_.contains(config.family)) throw InputError("the family '{}' was not sent", config.family);
  return {families_.at(config.family), config, description_, problem.dtype};
}

std::int64_t DeviceRunner::bytes_beside_fixtures() const {
  return reserved_ + (timer_.has_cold_cache() ? timer_.cold_cache_bytes() : 0);
}

Fixture& DeviceRunner::fixture_for(const Problem& problem) {
  return fixtures_.fixture_for(problem, bytes_beside_fixtures());
}

void DeviceRunner::reserve(std::int64_t bytes) {
  fixtures_.make_room(bytes, bytes_beside_fixtures());
  reserved_ += bytes;
}

Precompiled DeviceRunner::binaries(const Config& config, const Problem& problem) {
  const Kernel kernel = kernel_of(config, problem);
  with_public_errors([&] { check_build(kernel, problem, programs_); });
  Precompiled usual = programs_.precompile(make_plan(kernel, problem));
  usual.checked = {check_key(kernel, problem, programs_)};
  if (description_.nvidia_sm == 0) return usual;
  Precompiled assembled = usual;
  for (auto& [key, binary] : assembled.binaries) binary = cubin_of(binary, description_.nvidia_sm).value_or(binary);

  // No document promises that OpenCL runs these, so they have to show it.
  const std::string file = precompiled_file(assembled);
  const runtime::Context trial(
      context_(), programs_.device()(),
      {.cache_folder = {}, .families = {kernel.family().files}, .precompiled_data = std::as_bytes(std::span(file))});
  Outcome outcome;
  attempt(outcome, [&] {
    if (verify(*prepare_with_runtime(trial, queue_, config.text, problem), problem) || trial.builds() > 0) {
      outcome.status = Status::wrong_result;
    }
  });
  return outcome.status == Status::ok ? assembled : usual;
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
    const std::string& library = kernel.family().library;
    if (library.empty()) {
      runtime_.compile(config.text, problem);
      if (description_.is_cpu()) finish_compiling(kernel, problem);  // PoCL makes machine code at the first launch
    } else if (const auto build = backend_named(library).compile) {
      make_plan(kernel, problem);  // which checks the rules
      build(kernel, without_epilogue(problem), queue_);
    } else {
      finish_compiling(kernel, problem);
    }
  });
  return outcome;
}

/// Launches on a small problem that needs the same build, which leaves the code in the driver's own cache.
void DeviceRunner::finish_compiling(const Kernel& kernel, const Problem& problem) {
  Problem small = problem;
  for (std::int64_t* size : {&small.m, &small.n, &small.k, &small.b}) {
    const std::int64_t whole = std::exchange(*size, std::min<std::int64_t>(*size, size == &small.b ? 2 : 64));
    if (kernel.build_key(small) != kernel.build_key(problem)) *size = whole;
  }
  Outcome ignored;  // whatever is wrong will show at the real size, where it is recorded
  attempt(ignored, [&] {
    Fixture& fixture = fixture_for(small);
    reserve(memory_need(make_plan(kernel, small)).temporaries);
    fixture.verify(runs_of(*prepare(kernel, small)));
  });
  reserved_ = 0;
}

/// A wrong result gets a second chance only on evidence that an earlier kernel corrupted the data. Otherwise a kernel
/// with a race could pass.
Fault DeviceRunner::verify(PreparedGemm& gemm, const Problem& problem) {
  Fault fault = fixture_for(problem).verify(runs_of(gemm), gemm.requantization_slack());
  if (!fault || fixture_for(problem).inputs_are_intact()) return fault;
  fixtures_.set_aside_as_corrupted();
  return fixture_for(problem).verify(runs_of(gemm), gemm.requantization_slack());
}

void DeviceRunner::verify_entry(Entry& entry, const Config& config, const Problem& problem, const Sampling& sampling) {
  const Kernel kernel = kernel_of(config, problem);
  const LaunchPlan plan = make_plan(kernel, problem);  // also checks the rules, which a library does not
  entry.need = memory_need(plan);
  const std::int64_t fixture_bytes = Fixture::bytes_needed(problem, description_);
  fixture_for(problem);
  // A library says nothing of its temporaries, and may copy every matrix.
  reserve(kernel.family().library.empty() ? entry.need.temporaries : fixture_bytes / 2);
  entry.gemm = prepare(kernel, problem);
  entry.private_bytes = entry.gemm->private_bytes();
  if (entry.private_bytes.value_or(0) > sampling.most_private_bytes) {
    throw Unsupported("left out, since it keeps {} bytes in private memory, and those with over {} have all lost",
                      entry.private_bytes.value_or(0), sampling.most_private_bytes);
  }
  Fault fault = verify(*entry.gemm, problem);
  if (!fault && sampling.checks_inputs && sampling.rounds == 0 && plan.takes(Operand::alpha) &&
      plan.takes(Operand::beta)) {
    fault = fixture_for(problem).verify_scalars(runs_of(*entry.gemm));
  }
  if (fault) {
    entry.outcome = {Status::wrong_result, *fault};
  } else if (sampling.checks_inputs && !fixture_for(problem).inputs_are_intact()) {
    entry.outcome = {Status::wrong_result, "A or B was overwritten"};
  } else {
    entry.outcome.own_choice = entry.gemm->own_choice();
  }
}

/// Times one call, and decides from that how to go on.
void DeviceRunner::start_timing(Entry& entry, const Sampling& sampling) {
  PreparedGemm& gemm = *entry.gemm;
  const double call_us = time_once_us(gemm, [&] { gemm.enqueue(0, nullptr); });
  if (gemm.packs_rhs()) entry.outcome.rhs_pack_us = time_once_us(gemm, [&] { gemm.pack_rhs(); });
  entry.rounds = call_us > kSlowCallUs ? sampling.rounds / 4 + 1 : sampling.rounds;
  entry.series = timer_.plan(sampling.method, sampling.round_us, call_us, entry.need.rhs_copy());
  if (sampling.method.cache == CacheState::warm) return;
  if (!timer_.has_cold_cache()) fixtures_.make_room(timer_.cold_cache_bytes(), bytes_beside_fixtures());
  ColdCache& cache = timer_.cold_cache();
  // The copies of a B that is read as it is lie in that cache.
  reserve(static_cast<std::int64_t>(entry.series.copies - 1) * entry.need.packed_rhs);
  gemm.copy_rhs(entry.series.copies, cache);
}

/// Each round takes them in turn, so that a change in the device's speed meets them all alike.
void DeviceRunner::time_in_rounds(std::vector<Entry>& entries, const Sampling& sampling) {
  for (int round = 0; round < sampling.rounds; ++round) {
    for (Entry& entry : entries) {
      if (entry.outcome.status != Status::ok || round >= entry.rounds) continue;
      attempt(entry.outcome, [&] {
        const double sample_us = entry.outcome.samples_us.emplace_back(timer_.sample_us(*entry.gemm, entry.series));
        if (round == 0 && sampling.cutoff_us > 0 && sample_us > sampling.cutoff_us) entry.rounds = 1;
      });
    }
  }
}

std::vector<Outcome> DeviceRunner::measure(const std::vector<Config>& configs, const Problem& problem,
                                           const Sampling& sampling) {
  fixtures_.release_corrupted();
  std::vector<Entry> entries(configs.size());
  for (std::size_t i = 0; i < configs.size(); ++i) {
    Entry& entry = entries[i];
    attempt(entry.outcome, [&] {
      verify_entry(entry, configs[i], problem, sampling);
      if (entry.outcome.status == Status::ok && sampling.rounds > 0) start_timing(entry, sampling);
    });
  }

  time_in_rounds(entries, sampling);
  reserved_ = 0;
  std::vector<Outcome> outcomes;
  for (Entry& entry : entries) outcomes.emplace_back(std::move(entry.outcome)).private_bytes = entry.private_bytes;
  return outcomes;
}

}  // namespace gemmsmith
