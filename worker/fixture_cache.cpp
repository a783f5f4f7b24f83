#include "worker/fixture_cache.hpp"

#include <algorithm>

#include "core/epilogue.hpp"
#include "kernels/catalog.hpp"
#include "kernels/launch_plan.hpp"
#include "support/error.hpp"
#include "worker/host.hpp"
#include "worker/prepared_gemm.hpp"

namespace gemmsmith {

std::int64_t FixtureCache::loaded_bytes() const {
  std::int64_t total = 0;
  for (const Loaded& each : loaded_) total += each.bytes;
  return total;
}

Fixture& FixtureCache::fixture_for(const Problem& problem, std::int64_t other_bytes) {
  if (const auto found = std::ranges::find(loaded_, problem, &Loaded::problem); found != loaded_.end()) {
    loaded_.splice(loaded_.begin(), loaded_, found);
    return found->fixture;
  }
  constexpr std::size_t kMostFixtures = 256;
  std::int64_t bytes = Fixture::bytes_needed(problem, device_);
  if (device_.shares_host_memory) bytes += Fixture::host_bytes_needed(problem);
  while (!loaded_.empty() && (loaded_bytes() + bytes > device_.global_memory / 4 || loaded_.size() >= kMostFixtures)) {
    loaded_.pop_back();
  }
  const std::int64_t briefly =
      has_epilogue(problem) ? memory_need(make_plan(bare_kernel(problem), problem)).temporaries : 0;
  make_room(bytes + briefly, other_bytes, 0);
  loaded_.push_front({problem, bytes,
                      Fixture(problem, queue_, result_memory_,
                              std::bind_front(&FixtureCache::run_bare, this, without_epilogue(problem)))});
  return loaded_.front().fixture;
}

/// Packing B makes the largest products bearable, but would pad a narrow one to many times its size.
Kernel FixtureCache::bare_kernel(const Problem& problem) const {
  constexpr std::int64_t kNarrow = 64;
  const char* for_elements = problem.n < kNarrow ? "native" : "reshaped_only_rhs";
  const Family& family = Catalog::builtin().at(has_block_weights(problem.dtype) ? "block_quantized" : for_elements);
  return {family, starts_for(family, device_, problem.dtype).front(), device_, problem.dtype};
}

void FixtureCache::run_bare(const Problem& problem, const runtime::Operands& operands) {
  if (!builtin_) builtin_.emplace(queue_.getInfo<CL_QUEUE_CONTEXT>()(), queue_.getInfo<CL_QUEUE_DEVICE>()());
  prepare_with_runtime(*builtin_, queue_, bare_kernel(problem).config().text, problem)->run(operands);
}

/// Running out must not pass for a kernel's crash: a driver may abort, and a phone kills the process.
void FixtureCache::make_room(std::int64_t new_bytes, std::int64_t other_bytes, std::size_t fixtures_kept) {
  constexpr std::int64_t kMib = 1 << 20;
  constexpr std::int64_t kForTheDriver = 64 * kMib;
  for (;; loaded_.pop_back()) {
    const std::int64_t total = loaded_bytes() + other_bytes + new_bytes;
    const bool fits_device = total <= device_.global_memory / 4 * 3;
    // Such a device reports all of the board's memory, whatever else is using it.
    if (fits_device && (!device_.shares_host_memory || host_can_allocate(new_bytes + kForTheDriver))) return;
    if (loaded_.size() > fixtures_kept) continue;
    if (fits_device) throw Unsupported("the host is out of memory");
    throw Unsupported("the matrices and their copies take {} MiB, over three quarters of the device's memory of {} MiB",
                      total / kMib, device_.global_memory / kMib);
  }
}

}  // namespace gemmsmith
