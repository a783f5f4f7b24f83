// oneDNN's matmul, on the host's cores and in the host's memory. A constant B is packed beforehand, in the layout that
// the library asks for.

#include <sched.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "support/shared_library.hpp"
#include "worker/backend.hpp"
#include "worker/backends/host_matrix.hpp"

namespace gemmsmith {
namespace {

/// The C interface of releases 2 and 3, which differ in how a matrix and a matmul are described.
class Dnnl {
 public:
  using Object = std::shared_ptr<void>;
  using Dims = std::array<std::int64_t, 12>;
  struct Version {
    int major, minor, patch;
  };

  static const Dnnl& get() {
    static const Dnnl dnnl = [] {
      // Its threads spin so many times after a call, for a millisecond or two. That speeds up its next call, but must
      // end before another library's turn.
      setenv("GOMP_SPINCOUNT", "50000", 1);
      return Dnnl();
    }();
    return dnnl;
  }

  template <typename Result, typename... Args>
  Result call(const char* name, Args... args) const {
    return library_.function<Result(Args...)>(name)(args...);
  }

  [[nodiscard]] Version version() const { return *call<const Version*>("dnnl_version"); }

  /// Batches of matrices. Without `strides`, a primitive may choose the layout.
  [[nodiscard]] Object memory_desc(const Dims& sizes, const std::optional<Dims>& strides) const {
    const int rank = sizes[0] == 1 ? 2 : 3;
    const auto describe = [&](const char* in_2, const char* in_3, auto layout) {
      const std::int64_t* first = sizes.data() + 3 - rank;
      return version().major == 2 ? fill(in_2, rank, first, kF32, layout)
                                  : create(in_3, "dnnl_memory_desc_destroy", rank, first, kF32, layout);
    };
    if (!strides) return describe("dnnl_memory_desc_init_by_tag", "dnnl_memory_desc_create_with_tag", kAnyFormat);
    return describe("dnnl_memory_desc_init_by_strides", "dnnl_memory_desc_create_with_strides",
                    strides->data() + 3 - rank);
  }

  [[nodiscard]] Object matmul_desc(const void* a, const void* b, const void* c) const {
    if (version().major > 2) {
      return create("dnnl_matmul_primitive_desc_create", kDestroyDesc, engine_.get(), a, b, kNone, c, kNone);
    }
    const Object operation = fill("dnnl_matmul_desc_init", a, b, kNone, c);
    return create("dnnl_primitive_desc_create", kDestroyDesc, operation.get(), kNone, engine_.get(), kNone);
  }

  [[nodiscard]] Object reorder_desc(const void* from, const void* to) const {
    return create("dnnl_reorder_primitive_desc_create", kDestroyDesc, from, engine_.get(), to, engine_.get(), kNone);
  }

  [[nodiscard]] Object primitive(const Object& desc) const {
    return create("dnnl_primitive_create", "dnnl_primitive_destroy", desc.get());
  }

  [[nodiscard]] Object memory(const void* desc, HostMatrix& matrix) const {
    return create("dnnl_memory_create", "dnnl_memory_destroy", desc, engine_.get(), matrix.at(0));
  }

  /// It has finished on return. A reorder has no `weights`.
  void execute(const Object& primitive, const Object& source, const Object& destination,
               const Object& weights = nullptr) const {
    const std::array<Argument, 3> arguments{
        {{kSource, source.get()}, {kDestination, destination.get()}, {kWeights, weights.get()}}};
    check(execute_(primitive.get(), stream_.get(), weights ? 3 : 2, arguments.data()), "dnnl_primitive_execute");
    check(wait_(stream_.get()), "dnnl_stream_wait");
  }

 private:
  static constexpr int kCpu = 1, kInOrder = 1, kF32 = 3, kAnyFormat = 1;
  static constexpr int kSource = 1, kDestination = 17, kWeights = 33;
  static constexpr const void* kNone = nullptr;
  static constexpr const char* kDestroyDesc = "dnnl_primitive_desc_destroy";

  struct Argument {
    int role;
    void* memory;
  };

  void check(int status, const char* name) const {
    if (status != 0) throw Unsupported("{} failed: {}", name, call<const char*>("dnnl_status2str", status));
  }

  template <typename... Args>
  Object create(const char* name, const char* destroy, Args... args) const {
    void* object = nullptr;
    check(call<int>(name, &object, args...), name);
    return {object, library_.function<int(void*)>(destroy)};
  }

  /// In release 2 a description is a struct of the caller's, of 2,800 bytes at most.
  template <typename... Args>
  Object fill(const char* name, Args... args) const {
    Object description = std::make_shared<std::array<std::int64_t, 512>>();
    check(call<int>(name, description.get(), args...), name);
    return description;
  }

  SharedLibrary library_{"libdnnl.so.3", "libdnnl.so.2"};
  Object engine_ = create("dnnl_engine_create", "dnnl_engine_destroy", kCpu, std::size_t{0});
  Object stream_ = create("dnnl_stream_create", "dnnl_stream_destroy", engine_.get(), kInOrder);
  using Execute = int(void* primitive, void* stream, int count, const Argument* arguments);
  Execute* execute_ = library_.function<Execute>("dnnl_primitive_execute");
  int (*wait_)(void*) = library_.function<int(void*)>("dnnl_stream_wait");
};

/// While it lasts, each of the library's threads has a core of its own, as OMP_PROC_BIND would arrange for good. Linux
/// may otherwise wake two on one core, where they spin against each other and a call takes milliseconds.
class PinnedThreads {
 public:
  PinnedThreads() {
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    const Dnnl& dnnl = Dnnl::get();
    if (dnnl.call<int>("omp_get_max_threads") != CPU_COUNT(&allowed_)) return;  // the user has other plans
    dnnl.call<void>("GOMP_parallel", &pin_this_thread, static_cast<void*>(&allowed_), 0U, 0U);
  }
  ~PinnedThreads() { sched_setaffinity(0, sizeof allowed_, &allowed_); }
  PinnedThreads(const PinnedThreads&) = delete;
  PinnedThreads& operator=(const PinnedThreads&) = delete;

 private:
  static void pin_this_thread(void* allowed) {
    int to_skip = Dnnl::get().call<int>("omp_get_thread_num");
    std::size_t core = 0;
    while (!CPU_ISSET(core, static_cast<cpu_set_t*>(allowed)) || to_skip-- > 0) ++core;
    cpu_set_t own{};
    CPU_SET(core, &own);
    sched_setaffinity(0, sizeof own, &own);
  }

  cpu_set_t allowed_{};
};

class OnednnGemm : public PreparedGemm {
 public:
  OnednnGemm(const Problem& p, cl::CommandQueue queue) : PreparedGemm(std::move(queue)) {
    const auto dense = [&](std::int64_t rows, std::int64_t columns, bool is_transposed) {
      return dnnl_.memory_desc({p.b, rows, columns},
                               Dnnl::Dims{rows * columns, is_transposed ? 1 : columns, is_transposed ? rows : 1});
    };
    a_desc_ = dense(p.m, p.k, p.trans_a);
    b_desc_ = dense(p.k, p.n, p.trans_b);
    c_desc_ = dense(p.m, p.n, false);
    const Dnnl::Object wanted = p.rhs_constant ? dnnl_.memory_desc({p.b, p.k, p.n}, std::nullopt) : b_desc_;
    matmul_desc_ = dnnl_.matmul_desc(a_desc_.get(), wanted.get(), c_desc_.get());
    matmul_ = dnnl_.primitive(matmul_desc_);
  }

  void bind(const runtime::Operands& operands) override {
    a_.read(operands.a, queue());
    c_.read(operands.c, queue());
    a_memory_ = dnnl_.memory(a_desc_.get(), a_);
    c_memory_ = dnnl_.memory(c_desc_.get(), c_);

    HostMatrix given;
    given.read(operands.b, queue());
    b_.assign(1, HostMatrix(dnnl_.call<std::size_t>("dnnl_memory_desc_get_size", weights_desc())));
    describe_copies();
    dnnl_.execute(dnnl_.primitive(dnnl_.reorder_desc(b_desc_.get(), weights_desc())),
                  dnnl_.memory(b_desc_.get(), given), b_memories_.front());
  }

  void copy_rhs(std::size_t copies, ColdCache& /*cache*/) override {
    b_.resize(copies, HostMatrix(b_.front()));
    describe_copies();
  }

  [[nodiscard]] bool runs_on_host() const override { return true; }
  void enqueue(std::size_t copy, cl_event* /*done*/) override {
    dnnl_.execute(matmul_, a_memory_, c_memory_, b_memories_[copy]);
  }
  void finish() override {}
  void copy_result() override { c_.write_back(queue()); }
  void activate() override { pinned_.emplace(); }
  void deactivate() override {
    pinned_.reset();
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
  }

 private:
  /// B as the matmul reads it, which is as it was given unless it is constant.
  [[nodiscard]] const void* weights_desc() const {
    constexpr int kWeightsQuery = 131;
    return dnnl_.call<const void*>("dnnl_primitive_desc_query_md", matmul_desc_.get(), kWeightsQuery, 0);
  }

  void describe_copies() {
    b_memories_.clear();
    for (HostMatrix& copy : b_) b_memories_.push_back(dnnl_.memory(weights_desc(), copy));
  }

  const Dnnl& dnnl_ = Dnnl::get();
  Dnnl::Object a_desc_, b_desc_, c_desc_, matmul_desc_, matmul_;
  HostMatrix a_, c_;
  std::vector<HostMatrix> b_;  ///< by copy
  Dnnl::Object a_memory_, c_memory_;
  std::vector<Dnnl::Object> b_memories_;
  std::optional<PinnedThreads> pinned_;
};

/// With the instruction set that it picked, and its threads.
std::string onednn_version(const cl::Device& /*device*/) {
  const Dnnl& dnnl = Dnnl::get();
  const auto [major, minor, patch] = dnnl.version();
  std::string_view isa = dnnl.call<const char*>("dnnl_cpu_isa2str", dnnl.call<int>("dnnl_get_effective_cpu_isa"));
  if (constexpr std::string_view kPrefix = "cpu_isa_"; isa.starts_with(kPrefix)) isa.remove_prefix(kPrefix.size());
  return fmt::format("{}.{}.{} ({}, {} threads)", major, minor, patch, isa, dnnl.call<int>("omp_get_max_threads"));
}

std::unique_ptr<PreparedGemm> prepare_onednn(const Kernel& /*kernel*/, const Problem& problem,
                                             const cl::CommandQueue& queue) {
  if (problem.dtype != DataType::f32) throw Unsupported("oneDNN is timed in f32 only");
  return std::make_unique<OnednnGemm>(problem, queue);
}

const bool kHasOnednn = register_backend("onednn", {onednn_version, prepare_onednn});

}  // namespace
}  // namespace gemmsmith
