// cuBLAS, on the same GPU and in CUDA's memory. It sums in single precision, and never uses TF32.

#include <array>

#include <deque>
#include <span>

#include "runtime/verify/elements.hpp"
#include "support/shared_library.hpp"
#include "worker/backend.hpp"

namespace gemmsmith {
namespace {

using DevicePointer = std::uint64_t;

/// A function of CUDA or cuBLAS. All return 0 for success.
template <typename... Args>
class CudaCall {
 public:
  CudaCall(const SharedLibrary& library, const char* name)
      : function_(library.function<int(Args...)>(name)), name_(name) {}

  void operator()(Args... args) const {
    if (const int status = function_(args...); status != 0) {
      throw runtime::Error(runtime::Error::Kind::opencl, fmt::format("{} failed with status {}", name_, status));
    }
  }
  void ignoring_failure(Args... args) const { function_(args...); }

 private:
  int (*function_)(Args...);
  const char* name_;
};

/// A worker has one device, and so one of these.
struct Cuda {
  static const Cuda& on(const cl::Device& device) {
    if (describe(device).nvidia_sm == 0) throw Unsupported("cuBLAS needs an NVIDIA GPU");
    static const Cuda cuda(device);
    return cuda;
  }

  explicit Cuda(const cl::Device& device) {
    CudaCall<unsigned>(driver, "cuInit")(0);
    void* context = nullptr;
    CudaCall<void**, int>(driver, "cuDevicePrimaryCtxRetain")(&context, ordinal_of(device));
    CudaCall<void*>(driver, "cuCtxSetCurrent")(context);
    CudaCall<void**>(blas, "cublasCreate_v2")(&handle);
    constexpr int kNoReducedPrecisionReduction = 16;
    CudaCall<void*, int>(blas, "cublasSetMathMode")(handle, kNoReducedPrecisionReduction);
  }

  /// CUDA numbers the GPUs in an order of its own.
  [[nodiscard]] int ordinal_of(const cl::Device& device) const {
    std::array<cl_uchar, CL_UUID_SIZE_KHR> wanted{};
    check_status(clGetDeviceInfo(device(), CL_DEVICE_UUID_KHR, wanted.size(), wanted.data(), nullptr),
                 "clGetDeviceInfo");
    for (int ordinal = 0;; ++ordinal) {
      decltype(wanted) uuid{};
      CudaCall<void*, int>(driver, "cuDeviceGetUuid_v2")(uuid.data(), ordinal);  // fails past the last
      if (uuid == wanted) return ordinal;
    }
  }

  SharedLibrary driver{"libcuda.so.1"};
  SharedLibrary blas{"libcublas.so.13", "libcublas.so.12", "libcublas.so.11"};
  void* handle = nullptr;

  CudaCall<DevicePointer*, std::size_t> allocate{driver, "cuMemAlloc_v2"};
  CudaCall<DevicePointer> release{driver, "cuMemFree_v2"};
  CudaCall<DevicePointer, const void*, std::size_t> upload{driver, "cuMemcpyHtoD_v2"};
  CudaCall<void*, DevicePointer, std::size_t> download{driver, "cuMemcpyDtoH_v2"};
  CudaCall<DevicePointer, DevicePointer, std::size_t> duplicate{driver, "cuMemcpyDtoD_v2"};
  CudaCall<> synchronize{driver, "cuCtxSynchronize"};
  CudaCall<void*, int, int, int, int, int, const float*, DevicePointer, int, int, DevicePointer, int, int, const float*,
           DevicePointer, int, int, int, int>
      gemm{blas, "cublasGemmEx"};
  CudaCall<void*, int, int, int, int, int, const float*, DevicePointer, int, int, std::int64_t, DevicePointer, int, int,
           std::int64_t, const float*, DevicePointer, int, int, std::int64_t, int, int, int>
      batched_gemm{blas, "cublasGemmStridedBatchedEx"};
};

/// Takes its argument in nanoseconds.
constexpr const char* kSpinPtx = R"ptx(
.version 6.0
.target sm_50
.address_size 64
.visible .entry spin(.param .u64 wait) {
  .reg .u64 now, until;
  .reg .pred is_early;
  ld.param.u64 until, [wait];
  mov.u64 now, %globaltimer;
  add.u64 until, until, now;
again:
  mov.u64 now, %globaltimer;
  setp.lt.u64 is_early, now, until;
  @is_early bra again;
  ret;
})ptx";

/// CUDA's events on the default stream, which cuBLAS uses too.
class CudaTimeline : public Timeline {
 public:
  explicit CudaTimeline(const Cuda& cuda) : cuda_(cuda) {
    void* module = nullptr;
    CudaCall<void**, const char*>(cuda.driver, "cuModuleLoadData")(&module, kSpinPtx);
    CudaCall<void**, void*, const char*>(cuda.driver, "cuModuleGetFunction")(&spin_, module, "spin");
  }

  void hold(double us) override {
    auto nanoseconds = static_cast<std::uint64_t>(us * 1e3);
    void* argument = &nanoseconds;
    used_ = 0;
    record();
    launch_(spin_, 1, 1, 1, 1, 1, 1, 0, nullptr, &argument, nullptr);
    record();
  }

  void stamp(const Call& call) override {
    call(nullptr);
    record();
  }

  std::vector<double> stamps() override {
    cuda_.synchronize();
    std::vector<double> stamps;
    for (void* event : std::span(events_).first(used_)) {
      float milliseconds = 0;
      elapsed_(&milliseconds, events_.front(), event);
      stamps.push_back(1e3 * milliseconds);
    }
    return stamps;
  }

 private:
  void record() {
    if (used_ == events_.size()) create_(&events_.emplace_back(), 0);
    record_(events_[used_++], nullptr);
  }

  const Cuda& cuda_;
  CudaCall<void**, unsigned> create_{cuda_.driver, "cuEventCreate"};
  CudaCall<void*, void*> record_{cuda_.driver, "cuEventRecord"};
  CudaCall<float*, void*, void*> elapsed_{cuda_.driver, "cuEventElapsedTime"};
  CudaCall<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**> launch_{
      cuda_.driver, "cuLaunchKernel"};
  void* spin_ = nullptr;
  std::vector<void*> events_;  ///< like the module, they last as long as the worker
  std::size_t used_ = 0;
};

/// The twin of an OpenCL buffer.
class CudaMatrix {
 public:
  CudaMatrix(const Cuda& cuda, cl_mem buffer, const cl::CommandQueue& queue) : cuda_(cuda), buffer_(buffer, true) {
    Bytes bytes(buffer_.getInfo<CL_MEM_SIZE>());
    queue.enqueueReadBuffer(buffer_, CL_TRUE, 0, bytes.size(), bytes.data());
    cuda.allocate(&pointer_, bytes.size());
    cuda.upload(pointer_, bytes.data(), bytes.size());
  }
  CudaMatrix(const CudaMatrix& other) : cuda_(other.cuda_), buffer_(other.buffer_) {
    const std::size_t bytes = buffer_.getInfo<CL_MEM_SIZE>();
    cuda_.allocate(&pointer_, bytes);
    cuda_.duplicate(pointer_, other.pointer_, bytes);
  }
  ~CudaMatrix() { cuda_.release.ignoring_failure(pointer_); }

  CudaMatrix& operator=(const CudaMatrix&) = delete;

  void write_back(const cl::CommandQueue& queue) const {
    Bytes bytes(buffer_.getInfo<CL_MEM_SIZE>());
    cuda_.download(bytes.data(), pointer_, bytes.size());
    queue.enqueueWriteBuffer(buffer_, CL_TRUE, 0, bytes.size(), bytes.data());
  }
  [[nodiscard]] DevicePointer pointer() const { return pointer_; }

 private:
  const Cuda& cuda_;
  cl::Buffer buffer_;
  DevicePointer pointer_ = 0;
};

int cuda_type(Encoding encoding) {
  if (encoding == Encoding::float32) return 0;    // CUDA_R_32F
  if (encoding == Encoding::float16) return 2;    // CUDA_R_16F
  if (encoding == Encoding::bfloat16) return 14;  // CUDA_R_16BF
  throw Unsupported("cuBLAS is compared in floats only");
}

class CublasGemm : public PreparedGemm {
 public:
  CublasGemm(const Problem& problem, const cl::CommandQueue& queue)
      : PreparedGemm(queue),
        cuda_(Cuda::on(queue.getInfo<CL_QUEUE_DEVICE>())),
        problem_(problem),
        type_(cuda_type(info(problem.dtype).a.encoding)) {}

  void bind(const runtime::Operands& operands) override {
    a_ = std::make_unique<CudaMatrix>(cuda_, operands.a, queue());
    b_.clear();
    b_.emplace_back(cuda_, operands.b, queue());
    c_ = std::make_unique<CudaMatrix>(cuda_, operands.c, queue());
  }

  void copy_rhs(std::size_t copies, ColdCache& /*cache*/) override {
    while (b_.size() < copies) b_.push_back(b_.front());
    finish();
  }

  Timeline* own_timeline() override {
    static CudaTimeline timeline(cuda_);
    return &timeline;
  }

  /// cuBLAS is column-major, so it computes the transpose of C from B and A.
  void enqueue(std::size_t copy, cl_event* /*done*/) override {
    constexpr int kCompute32F = 68;
    constexpr int kDefaultAlgorithm = -1;
    constexpr float kAlpha = 1;
    constexpr float kBeta = 0;
    const Problem& p = problem_;

    const auto [a, b, c] = Layout::dense(p);
    const auto narrow = [](std::int64_t size) { return static_cast<int>(size); };
    const int trans_a = p.trans_a ? 1 : 0;
    const int trans_b = p.trans_b ? 1 : 0;
    if (p.b == 1) {
      cuda_.gemm(cuda_.handle, trans_b, trans_a, narrow(p.n), narrow(p.m), narrow(p.k), &kAlpha, b_[copy].pointer(),
                 type_, narrow(b.ld), a_->pointer(), type_, narrow(a.ld), &kBeta, c_->pointer(), type_, narrow(c.ld),
                 kCompute32F, kDefaultAlgorithm);
    } else {
      cuda_.batched_gemm(cuda_.handle, trans_b, trans_a, narrow(p.n), narrow(p.m), narrow(p.k), &kAlpha,
                         b_[copy].pointer(), type_, narrow(b.ld), b.stride, a_->pointer(), type_, narrow(a.ld),
                         a.stride, &kBeta, c_->pointer(), type_, narrow(c.ld), c.stride, narrow(p.b), kCompute32F,
                         kDefaultAlgorithm);
    }
  }

  void finish() override { cuda_.synchronize(); }
  void copy_result() override { c_->write_back(queue()); }

 private:
  const Cuda& cuda_;
  Problem problem_;
  int type_;
  std::unique_ptr<CudaMatrix> a_, c_;
  std::deque<CudaMatrix> b_;  ///< by copy
};

std::string cublas_version(const cl::Device& device) {
  const Cuda& cuda = Cuda::on(device);
  int version = 0;
  CudaCall<void*, int*>(cuda.blas, "cublasGetVersion_v2")(cuda.handle, &version);
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

std::unique_ptr<PreparedGemm> prepare_cublas(const Kernel& /*kernel*/, const Problem& problem,
                                             const cl::CommandQueue& queue) {
  return std::make_unique<CublasGemm>(problem, queue);
}

const bool kHasCublas = register_backend("cublas", {cublas_version, prepare_cublas});

}  // namespace
}  // namespace gemmsmith
