// Anything that can be verified and timed on a problem: one of our configurations, or another library.
#pragma once

#include <memory>

#include "kernels/runtime/executor.hpp"

namespace gemmsmith {

class Contender {
 public:
  virtual ~Contender() = default;

  virtual void bind(const Operands& operands) = 0;
  /// Called before each series of `enqueue`, off the clock, for libraries with process-wide settings.
  virtual void activate() {}
  [[nodiscard]] virtual bool packs_rhs() const { return false; }
  virtual void pack_rhs() {}
  virtual void enqueue() = 0;
};

/// Throws Unsupported or BuildFailure.
std::unique_ptr<Contender> make_contender(const Kernel& kernel, const Problem& problem, ProgramCache& programs,
                                          const cl::CommandQueue& queue);

}  // namespace gemmsmith
