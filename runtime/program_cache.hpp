// Compiles each program once: for this process in memory, and for other processes and later runs on disk.
#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "core/precompiled.hpp"
#include "kernels/launch_plan.hpp"
#include "runtime/cache_folder.hpp"
#include "runtime/opencl.hpp"
#include "support/error.hpp"

namespace gemmsmith {

/// The message is the compiler's log.
class BuildFailure : public Failure {
 public:
  using Failure::Failure;
};

class ProgramCache {
 public:
  /// An empty `folder` keeps nothing on disk.
  ProgramCache(cl::Context context, cl::Device device, std::filesystem::path folder);

  /// Threads build side by side.
  cl::Program get(const ProgramSpec& spec);
  /// How many it has compiled from source.
  [[nodiscard]] std::size_t builds() const { return builds_; }

  /// The device and its driver, whose binaries serve no other.
  [[nodiscard]] const std::string& driver() const { return driver_; }
  /// Before the first `get`, which prefers these binaries.
  void use(Precompiled programs) { precompiled_ = std::move(programs); }
  /// Whether they come with a check that passed under this key.
  [[nodiscard]] bool has_checked(const std::string& key) const { return precompiled_.checked.contains(key); }
  [[nodiscard]] Precompiled precompile(const LaunchPlan& plan);

  [[nodiscard]] CacheFolder& folder() { return folder_; }
  [[nodiscard]] const cl::Context& context() const { return context_; }
  [[nodiscard]] const cl::Device& device() const { return device_; }

 private:
  [[nodiscard]] std::string key_of(const ProgramSpec& spec) const;
  [[nodiscard]] cl::Program built(cl::Program program, const ProgramSpec& spec) const;
  [[nodiscard]] cl::Program from_binary(const std::string& binary, const ProgramSpec& spec) const;
  [[nodiscard]] std::string binary_of(const cl::Program& program) const;
  [[nodiscard]] cl::Program compile(const ProgramSpec& spec) const;
  [[nodiscard]] std::optional<cl::Program> load(const std::string& key, const ProgramSpec& spec) const;
  void save(const std::string& key, const cl::Program& program);

  cl::Context context_;
  cl::Device device_;
  CacheFolder folder_;
  bool keeps_binaries_;
  std::string driver_;
  Precompiled precompiled_;
  std::atomic<std::size_t> builds_ = 0;
  std::mutex mutex_;
  std::map<std::string, cl::Program> programs_;
};

}  // namespace gemmsmith
