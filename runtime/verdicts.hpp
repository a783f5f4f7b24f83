// Remembers which builds work on a device: for this context in memory, and for later starts beside the programs.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "gemmsmith/runtime.hpp"
#include "kernels/kernel.hpp"
#include "runtime/program_cache.hpp"

namespace gemmsmith {

/// Whether the error would come again with the same build, whatever the caller and the free memory.
bool is_fault_of_build(const runtime::Error& error);

class Verdicts {
 public:
  explicit Verdicts(ProgramCache& programs) : programs_(programs) {}

  /// Throws the Error that the build has failed with, now or earlier. It is checked at most once, and not at all if a
  /// tuning has verified it here.
  void require_sound(const Kernel& kernel, const Problem& problem, bool is_verified);
  /// The build has failed in use. A later start tries it again, since it has worked here before.
  void reject(const Kernel& kernel, const Problem& problem, const runtime::Error& error);

 private:
  struct Verdict {
    std::mutex mutex;  ///< held during the check, so that other builds can be checked meanwhile
    bool is_sound = false;
    std::optional<runtime::Error> failure;
  };

  Verdict& verdict_for(const std::string& key);
  void load(const std::string& key, Verdict& verdict) const;
  void check(const Kernel& kernel, const Problem& problem, const std::string& key, Verdict& verdict) const;

  ProgramCache& programs_;
  std::mutex mutex_;
  std::map<std::string, Verdict> verdicts_;  ///< by `check_key`
};

}  // namespace gemmsmith
