// OpenBLAS, on the host's cores and in the host's memory.

#include <chrono>
#include <cstdlib>
#include <thread>

#include "support/shared_library.hpp"
#include "worker/backend.hpp"
#include "worker/backends/host_matrix.hpp"

namespace gemmsmith {
namespace {

const SharedLibrary& openblas() {
  static const SharedLibrary library = [] {
    // Its threads spin for 2^N cycles after a call. That speeds up its next call, but must end before another library's
    // turn.
    setenv("OPENBLAS_THREAD_TIMEOUT", "22", 1);
    return SharedLibrary({"libopenblas.so.0"});
  }();
  return library;
}

class OpenblasGemm : public PreparedGemm {
 public:
  OpenblasGemm(const Problem& problem, cl::CommandQueue queue) : PreparedGemm(std::move(queue)), problem_(problem) {}

  void bind(const runtime::Operands& operands) override {
    a_.read(operands.a, queue());
    b_.resize(1);
    b_.front().read(operands.b, queue());
    c_.read(operands.c, queue());
  }

  void copy_rhs(std::size_t copies, ColdCache& /*cache*/) override { b_.resize(copies, HostMatrix(b_.front())); }
  [[nodiscard]] bool runs_on_host() const override { return true; }

  void enqueue(std::size_t copy, cl_event* /*done*/) override {
    constexpr int kRowMajor = 101;
    constexpr int kPlain = 111;
    constexpr int kTransposed = 112;
    const Problem& p = problem_;
    const Layout dense = Layout::dense(p);
    const auto narrow = [](std::int64_t size) { return static_cast<int>(size); };
    for (std::int64_t batch = 0; batch < p.b; ++batch) {
      sgemm_(kRowMajor, p.trans_a ? kTransposed : kPlain, p.trans_b ? kTransposed : kPlain, narrow(p.m), narrow(p.n),
             narrow(p.k), 1, a_.at(batch * dense.a.stride), narrow(dense.a.ld), b_[copy].at(batch * dense.b.stride),
             narrow(dense.b.ld), 0, c_.at(batch * dense.c.stride), narrow(dense.c.ld));
    }
  }

  void finish() override {}
  void copy_result() override { c_.write_back(queue()); }
  void deactivate() override { std::this_thread::sleep_for(std::chrono::milliseconds(4)); }

 private:
  using Sgemm = void(int order, int trans_a, int trans_b, int m, int n, int k, float alpha, const float* a, int lda,
                     const float* b, int ldb, float beta, float* c, int ldc);

  Sgemm* sgemm_ = openblas().function<Sgemm>("cblas_sgemm");
  Problem problem_;
  HostMatrix a_, c_;
  std::vector<HostMatrix> b_;  ///< by copy
};

/// With its threads and the kernel that it picked, which is a slow one for a CPU that it does not know.
std::string openblas_version(const cl::Device& /*device*/) {
  const std::string config = openblas().function<char*()>("openblas_get_config")();  // "OpenBLAS 0.3.21 ..."
  const std::size_t start = config.find(' ') + 1;
  return fmt::format("{} ({} kernel, {} threads)", config.substr(start, config.find(' ', start) - start),
                     openblas().function<char*()>("openblas_get_corename")(),
                     openblas().function<int()>("openblas_get_num_threads")());
}

std::unique_ptr<PreparedGemm> prepare_openblas(const Kernel& /*kernel*/, const Problem& problem,
                                               const cl::CommandQueue& queue) {
  if (problem.dtype != DataType::f32) throw Unsupported("OpenBLAS has no {}", name_of(problem.dtype));
  return std::make_unique<OpenblasGemm>(problem, queue);
}

const bool kHasOpenblas = register_backend("openblas", {openblas_version, prepare_openblas});

}  // namespace
}  // namespace gemmsmith
