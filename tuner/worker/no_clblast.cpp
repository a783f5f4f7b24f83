// Takes the place of clblast.cpp in a worker for a board that has no CLBlast.

#include "kernels/spec/error.hpp"
#include "tuner/worker/clblast.hpp"

namespace gemmsmith {

std::string_view clblast_version() { return ""; }

std::unique_ptr<Contender> make_clblast_contender(const Kernel& /*kernel*/, const Problem& /*problem*/,
                                                  const cl::CommandQueue& /*queue*/) {
  throw Unsupported("this worker was built without CLBlast");
}

}  // namespace gemmsmith
