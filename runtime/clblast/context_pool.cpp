#include "runtime/clblast/context_pool.hpp"

#include <algorithm>

#include "runtime/errors.hpp"

namespace gemmsmith::runtime {

bool ContextPool::has_earned_its_place(const Key& key, double flops) {
  constexpr double kCallSeconds = 1e-4;
  constexpr double kFlopsInSecond = 1e10;
  constexpr double kBuildSeconds = 0.5;
  constexpr std::size_t kMostWatched = 1024;
  if (seconds_in_clblast_.size() >= kMostWatched) seconds_in_clblast_.clear();
  double& seconds = seconds_in_clblast_[key];
  seconds += kCallSeconds + flops / kFlopsInSecond;
  if (seconds < kBuildSeconds) return false;
  seconds_in_clblast_.erase(key);
  return true;
}

std::shared_ptr<PlanCache> ContextPool::plans_for(cl_command_queue queue, double flops) {
  constexpr std::size_t kMostContexts = 8;
  const Key key = with_public_errors([&] {
    const cl::CommandQueue retained(queue, true);
    return Key(retained.getInfo<CL_QUEUE_CONTEXT>()(), retained.getInfo<CL_QUEUE_DEVICE>()());
  });
  const auto [context, device] = key;
  const std::lock_guard lock(mutex_);
  if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->plans;
  }
  if (const auto found = faults_.find(device); found != faults_.end()) throw Error(found->second);
  if (entries_.size() == kMostContexts && !has_earned_its_place(key, flops)) {
    throw Error(Error::Kind::unsupported,
                fmt::format("the program has over {} contexts, and this one has done little so far", kMostContexts));
  }
  try {
    const Selector selector = model_.empty() ? Selector(device) : Selector(model_, device);
    entries_.push_front(
        {key, std::make_shared<PlanCache>(Context(context, device, options_), selector, LastResort::callers_own)});
  } catch (const Error& error) {
    faults_.emplace(device, error);
    throw;
  }
  if (entries_.size() > kMostContexts) entries_.pop_back();
  return entries_.front().plans;
}

void ContextPool::clear() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
}

}  // namespace gemmsmith::runtime
