// The drop-in's plans for each of a program's OpenCL contexts.
#pragma once

#include <filesystem>
#include <list>

#include "runtime/plan_cache.hpp"

namespace gemmsmith::runtime {

/// A context's plans retain it, and some programs make many. So it keeps those of the few that were used last. Their
/// programs take a while to build, so once it is full, a further context first has to spend as long in CLBlast.
class ContextPool {
 public:
  /// An empty `model` stands for the included selectors.
  ContextPool(std::filesystem::path model, Options options) : model_(std::move(model)), options_(std::move(options)) {}

  /// For a call of so many `flops`. Throws an Error if CLBlast is to take it.
  std::shared_ptr<PlanCache> plans_for(cl_command_queue queue, double flops);
  void clear();

 private:
  using Key = std::pair<cl_context, cl_device_id>;
  struct Entry {
    Key key;
    std::shared_ptr<PlanCache> plans;
  };

  bool has_earned_its_place(const Key& key, double flops);

  const std::filesystem::path model_;
  const Options options_;
  std::mutex mutex_;
  std::list<Entry> entries_;                  ///< the last used is the first
  std::map<Key, double> seconds_in_clblast_;  ///< estimates, for the others
  std::map<cl_device_id, Error> faults_;      ///< of the model or the precompiled programs
};

}  // namespace gemmsmith::runtime
