// What the copies of a runtime::Context share.
#pragma once

#include <mutex>
#include <set>

#include "gemmsmith/runtime.hpp"
#include "kernels/catalog.hpp"
#include "runtime/program_cache.hpp"

namespace gemmsmith::runtime {

struct Context::State {
  State(const cl::Context& context, const cl::Device& device, const Options& options);

  /// Throws unless `text` names a configuration that this library runs.
  Kernel kernel(std::string_view text, DataType dtype);
  LaunchPlan plan(std::string_view text, const Problem& problem, const std::optional<Layout>& layout);
  /// True only the first time for these programs and work-groups.
  bool is_first_use(const LaunchPlan& plan);

  ProgramCache programs;
  std::string warning;

 private:
  const Device& device_for(DataType dtype);

  Device device_, probed_device_;
  std::once_flag half_probe_;
  Catalog catalog_;
  std::mutex mutex_;
  std::set<std::string> used_;
};

}  // namespace gemmsmith::runtime
