#include "runtime/program_cache.hpp"

#include <algorithm>

#include "runtime/ptx.hpp"
#include "support/files.hpp"

namespace gemmsmith {
namespace {

/// A tuning builds thousands of programs, and must not keep them all.
constexpr std::size_t kMaxProgramsInMemory = 256;

}  // namespace

ProgramCache::ProgramCache(cl::Context context, cl::Device device, std::filesystem::path folder)
    : context_(std::move(context)), device_(std::move(device)), folder_(std::move(folder)) {
  const Device description = describe(device_);
  driver_ = fmt::format("{} with driver {} ({}, {}, {})", description.name, description.driver, description.platform,
                        description.version, description.c_version);
  // PoCL has a disk cache of its own, and asking it for a binary compiles every kernel a second time.
  keeps_binaries_ = folder_.keeps_files() && description.platform != "Portable Computing Language";
}

std::string ProgramCache::key_of(const ProgramSpec& spec) const {
  return digest(
      fmt::format("{}\n{}\n{} {}\n{}", driver_, spec.options, spec.ptx_target, spec.max_registers, spec.source));
}

cl::Program ProgramCache::get(const ProgramSpec& spec) {
  const std::string key = key_of(spec);
  std::unique_lock lock(mutex_);
  if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
  lock.unlock();
  std::optional<cl::Program> program = load(key, spec);
  if (!program) {
    program = compile(spec);
    ++builds_;
    save(key, *program);
  }
  lock.lock();
  if (programs_.size() >= kMaxProgramsInMemory) programs_.clear();
  return programs_[key] = *program;
}

Precompiled ProgramCache::precompile(const LaunchPlan& plan) {
  Precompiled programs{driver_, {}, {}};
  for (std::size_t index = 0; index < plan.launch_count(); ++index) {
    const ProgramSpec& spec = plan.launch(index).program;
    programs.binaries[key_of(spec)] = binary_of(get(spec));
  }
  return programs;
}

cl::Program ProgramCache::built(cl::Program program, const ProgramSpec& spec) const {
  try {
    program.build({device_}, spec.options.c_str());
  } catch (const cl::Error& error) {
    if (is_out_of_memory(error.err())) throw;
    throw BuildFailure("{} ({}):\n{}", describe(error), spec.options,
                       program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
  }
  return program;
}

cl::Program ProgramCache::from_binary(const std::string& binary, const ProgramSpec& spec) const {
  return built(cl::Program(context_, {device_}, {{binary.begin(), binary.end()}}), spec);
}

/// There is one for each device of the context, and only ours was built.
std::string ProgramCache::binary_of(const cl::Program& program) const {
  const auto devices = program.getInfo<CL_PROGRAM_DEVICES>();
  const auto ours = std::ranges::find_if(devices, [&](const cl::Device& device) { return device() == device_(); });
  const auto binary = program.getInfo<CL_PROGRAM_BINARIES>().at(to_size(ours - devices.begin()));
  return {binary.begin(), binary.end()};
}

cl::Program ProgramCache::compile(const ProgramSpec& spec) const try {
  const cl::Program program = built(cl::Program(context_, spec.source), spec);
  return needs_ptx_edit(spec) ? from_binary(edit_ptx(binary_of(program), spec), spec) : program;
} catch (const BuildFailure&) {
  if (spec.fallback_options.empty()) throw;
  return compile({spec.source, spec.fallback_options, spec.ptx_target, spec.max_registers});
}

/// A binary that the driver refuses is built again from its source.
std::optional<cl::Program> ProgramCache::load(const std::string& key, const ProgramSpec& spec) const try {
  if (precompiled_.binaries.contains(key)) return from_binary(precompiled_.binaries.at(key), spec);
  const std::optional<std::string> binary = keeps_binaries_ ? folder_.load(key) : std::nullopt;
  return binary ? std::optional(from_binary(*binary, spec)) : std::nullopt;
} catch (const std::exception&) {
  return std::nullopt;
}

void ProgramCache::save(const std::string& key, const cl::Program& program) try {
  if (keeps_binaries_) folder_.save(key, binary_of(program));
} catch (const cl::Error&) {
  return;  // the driver gives no binaries
}

}  // namespace gemmsmith
