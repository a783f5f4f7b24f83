// Keeps the data of recent problems on the device, and decides whether there is memory for more.
#pragma once

#include <list>

#include "kernels/kernel.hpp"
#include "runtime/verify/fixture.hpp"

namespace gemmsmith {

class FixtureCache {
 public:
  FixtureCache(Device device, cl::CommandQueue queue) : device_(std::move(device)), queue_(std::move(queue)) {}

  /// Makes it the current one. Throws Unsupported if it does not fit beside `other_bytes`, which are in use already.
  Fixture& fixture_for(const Problem& problem, std::int64_t other_bytes);
  /// Drops all but the current fixture, as far as `new_bytes` need that. Throws Unsupported if they still do not fit.
  void make_room(std::int64_t new_bytes, std::int64_t other_bytes) { make_room(new_bytes, other_bytes, 1); }

  /// The current fixture will be made anew. The old one lasts until `release_corrupted`, as GEMMs may be bound to it.
  void set_aside_as_corrupted() { corrupted_.splice(corrupted_.end(), loaded_, loaded_.begin()); }
  void release_corrupted() { corrupted_.clear(); }

 private:
  struct Loaded {
    Problem problem;
    std::int64_t bytes;
    Fixture fixture;
  };

  [[nodiscard]] std::int64_t loaded_bytes() const;
  void make_room(std::int64_t new_bytes, std::int64_t other_bytes, std::size_t fixtures_kept);
  [[nodiscard]] Kernel bare_kernel(const Problem& problem) const;
  void run_bare(const Problem& problem, const runtime::Operands& operands);

  Device device_;
  cl::CommandQueue queue_;
  std::optional<runtime::Context> builtin_;  ///< where no user's family replaces one of ours
  Fixture::ResultMemory result_memory_;
  std::list<Loaded> loaded_;  ///< most recently used first
  std::list<Loaded> corrupted_;
};

}  // namespace gemmsmith
