// Takes the place of clblast.cpp in a worker for a board that has no CLBlast.

#include "support/error.hpp"
#include "worker/backends/clblast.hpp"

namespace gemmsmith {

std::string_view clblast_version() { return ""; }

std::unique_ptr<PreparedGemm> make_clblast_contender(const Kernel& /*kernel*/, const Problem& /*problem*/,
                                                     const cl::CommandQueue& /*queue*/) {
  throw Unsupported("this worker was built without CLBlast");
}

}  // namespace gemmsmith
