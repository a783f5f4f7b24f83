// What the copies of a runtime::Context share.
#pragma once

#include <mutex>
#include <set>

#include "gemmsmith/runtime.hpp"
#include "kernels/catalog.hpp"
#include "kernels/layer_plan.hpp"
#include "runtime/program_cache.hpp"
#include "runtime/verdicts.hpp"
#include "runtime/warnings.hpp"

namespace gemmsmith::runtime {

struct Context::State {
  State(const cl::Context& context, const cl::Device& device, const Options& options);

  /// Throws unless `text` names a configuration that this library runs.
  Kernel kernel(std::string_view text, DataType dtype);
  LaunchPlan plan(std::string_view text, const Problem& problem, const std::optional<Layout>& layout,
                  WeightStorage storage);
  /// Null if there is none of that name.
  [[nodiscard]] const Family* family(const std::string& name) const;
  /// A model has many layers of one shape, which share a plan for as long as any of them lives.
  using LayerKey =
      std::tuple<const void*, Range, std::optional<Layout>, std::size_t, WeightStorage, std::set<std::string>>;
  std::shared_ptr<const LayerPlan> layer_plan(const LayerKey& key, const std::function<LayerPlan()>& make);
  /// Calls `launch`, unless it has already succeeded under this key.
  void launch_once(const std::string& key, const std::function<void()>& launch);

  ProgramCache programs;
  Verdicts verdicts{programs};
  Warnings warnings;

 private:
  const Device& device_for(DataType dtype);

  Device device_, probed_device_;
  std::once_flag half_probe_;
  Catalog catalog_;
  std::mutex mutex_;
  std::set<std::string> launched_;
  std::map<LayerKey, std::weak_ptr<const LayerPlan>> layer_plans_;
};

}  // namespace gemmsmith::runtime
