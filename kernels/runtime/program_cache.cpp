#include "kernels/runtime/program_cache.hpp"

#include <cstdlib>

#include "kernels/spec/files.hpp"

namespace gemmsmith {
namespace {

namespace fs = std::filesystem;

/// A tuning builds thousands of programs, and must not keep them all.
constexpr std::size_t kMaxProgramsInMemory = 256;

}  // namespace

ProgramCache::ProgramCache(cl::Context context, cl::Device device, fs::path folder)
    : context_(std::move(context)), device_(std::move(device)), folder_(std::move(folder)) {
  const Device description = describe(device_);
  identity_ = fmt::format("{}\n{}\n{}", description.platform, description.name, description.driver);
  // PoCL has a disk cache of its own, and asking it for a binary compiles every kernel a second time.
  if (description.platform == "Portable Computing Language") folder_.clear();
}

fs::path ProgramCache::default_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != '\0') {
    return fs::path(cache) / "gemmsmith";
  }
  const char* home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / ".cache" / "gemmsmith" : fs::path();
}

cl::Program ProgramCache::get(const ProgramSpec& spec) {
  const std::string key = digest(fmt::format("{}\n{}\n{}", identity_, spec.options, spec.source));
  if (const auto found = programs_.find(key); found != programs_.end()) return found->second;
  std::optional<cl::Program> program = load(key, spec);
  if (!program) {
    program = compile(spec);
    save(key, *program);
  }
  if (programs_.size() >= kMaxProgramsInMemory) programs_.clear();
  return programs_[key] = *program;
}

cl::Program ProgramCache::compile(const ProgramSpec& spec) const {
  cl::Program program(context_, spec.source);
  try {
    program.build({device_}, spec.options.c_str());
  } catch (const cl::Error& error) {
    throw BuildFailure("{} ({}):\n{}", describe(error), spec.options,
                       program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
  }
  return program;
}

// A file is the digest of the binary followed by the binary, because drivers crash on damaged ones. The cache only
// saves time, so whatever goes wrong with it is a miss and no error.

std::optional<cl::Program> ProgramCache::load(const std::string& key, const ProgramSpec& spec) const try {
  if (folder_.empty() || !fs::exists(folder_ / key)) return std::nullopt;
  const std::string content = read_file(folder_ / key);
  const std::string binary = content.substr(key.size());
  if (!content.starts_with(digest(binary))) return std::nullopt;
  cl::Program program(context_, {device_}, {{binary.begin(), binary.end()}});
  program.build({device_}, spec.options.c_str());
  return program;
} catch (const std::exception&) {
  return std::nullopt;
}

void ProgramCache::save(const std::string& key, const cl::Program& program) const try {
  if (folder_.empty()) return;
  const auto binaries = program.getInfo<CL_PROGRAM_BINARIES>();
  const std::string binary(binaries.at(0).begin(), binaries.at(0).end());
  make_folder(folder_);
  write_file(folder_ / key, digest(binary) + binary);
} catch (const std::exception&) {
  return;
}

}  // namespace gemmsmith
