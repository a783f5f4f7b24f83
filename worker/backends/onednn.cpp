// oneDNN's matmul, on the host's cores and in the host's memory. A constant B is packed beforehand, in the layout that
// the library asks for.

#include <sched.h>

#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <deque>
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
  enum Type { f32 = 3, s32, s8, u8 };
  static constexpr int kSource = 1, kDestination = 17, kWeights = 33, kBias = 41;
  static constexpr int kScalesOf = 4096, kZeroPointsOf = 8192;  ///< added to one of those roles
  struct Argument {
    int role;
    void* memory;
  };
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

  /// Batches of matrices, or their last `rank` dimensions. Without `strides`, a primitive may choose the layout.
  [[nodiscard]] Object memory_desc(const Dims& sizes, const std::optional<Dims>& strides, Type type, int rank) const {
    const auto describe = [&](const char* in_2, const char* in_3, auto layout) {
      const std::int64_t* first = sizes.data() + 3 - rank;
      return version().major == 2 ? fill(in_2, rank, first, type, layout)
                                  : create(in_3, "dnnl_memory_desc_destroy", rank, first, type, layout);
    };
    if (!strides) return describe("dnnl_memory_desc_init_by_tag", "dnnl_memory_desc_create_with_tag", kAnyFormat);
    return describe("dnnl_memory_desc_init_by_strides", "dnnl_memory_desc_create_with_strides",
                    strides->data() + 3 - rank);
  }

  /// Release 2 has other attributes, and gets none.
  [[nodiscard]] Object attributes() const {
    if (version().major == 2) throw Unsupported("the 8-bit types need release 3 of oneDNN");
    return create("dnnl_primitive_attr_create", "dnnl_primitive_attr_destroy");
  }

  /// `role` is that of some scales or zero points, and `mask` has a bit for each dimension along which they vary.
  void expect(const Object& attributes, int role, int mask) const {
    const char* name =
        role > kZeroPointsOf ? "dnnl_primitive_attr_set_zero_points_mask" : "dnnl_primitive_attr_set_scales_mask";
    check(call<int>(name, attributes.get(), role % kScalesOf, mask), name);
  }

  [[nodiscard]] Object matmul_desc(const void* a, const void* b, const void* bias, const void* c,
                                   const void* attributes) const {
    if (version().major > 2) {
      return create("dnnl_matmul_primitive_desc_create", kDestroyDesc, engine_.get(), a, b, bias, c, attributes);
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

  /// It has finished on return.
  void execute(const Object& primitive, const std::vector<Argument>& arguments) const {
    check(execute_(primitive.get(), stream_.get(), static_cast<int>(arguments.size()), arguments.data()),
          "dnnl_primitive_execute");
    check(wait_(stream_.get()), "dnnl_stream_wait");
  }

 private:
  static constexpr int kCpu = 1, kInOrder = 1, kAnyFormat = 1;
  static constexpr const void* kNone = nullptr;
  static constexpr const char* kDestroyDesc = "dnnl_primitive_desc_destroy";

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

Dnnl::Type type_of(const Format& format) {
  const std::map<Encoding, Dnnl::Type> types{{Encoding::float32, Dnnl::f32},
                                             {Encoding::int32, Dnnl::s32},
                                             {Encoding::int8, Dnnl::s8},
                                             {Encoding::uint8, Dnnl::u8}};
  return types.at(format.encoding);
}

template <typename Value>
std::vector<Value> contents_of(cl_mem buffer, const cl::CommandQueue& queue) {
  const cl::Buffer held(buffer, true);
  std::vector<Value> values(held.getInfo<CL_MEM_SIZE>() / sizeof(Value));
  queue.enqueueReadBuffer(held, CL_TRUE, 0, values.size() * sizeof(Value), values.data());
  return values;
}

class OnednnGemm : public PreparedGemm {
 public:
  OnednnGemm(const Problem& problem, cl::CommandQueue queue) : PreparedGemm(std::move(queue)), problem_(problem) {}

  [[nodiscard]] float requantization_slack() const override { return 1; }

  void bind(const runtime::Operands& operands) override {
    const Problem& p = problem_;
    const DataTypeInfo& type = info(p.dtype);
    const bool requantizes = operands.requantization || operands.channel_requantization != nullptr;
    const Dnnl::Object a_desc = dense({p.b, p.m, p.k}, p.trans_a, type_of(type.a));
    const Dnnl::Object b_desc = dense({p.b, p.k, p.n}, p.trans_b, type_of(type.b));
    const Dnnl::Object c_desc = dense({p.b, p.m, p.n}, false, type_of(requantizes ? type.c : type.plain_c()));
    const Dnnl::Object wanted =
        p.rhs_constant ? dnnl_.memory_desc({p.b, p.k, p.n}, std::nullopt, type_of(type.b), rank()) : b_desc;
    a_.read(operands.a, queue());
    c_.read(operands.c, queue());
    memories_.clear();
    small_operands_.clear();
    arguments_.assign(1, {Dnnl::kWeights, nullptr});
    add_argument(Dnnl::kSource, a_desc, a_);
    add_argument(Dnnl::kDestination, c_desc, c_);
    if (is_quantized(p.dtype)) add_quantization(operands);
    matmul_desc_ = dnnl_.matmul_desc(a_desc.get(), wanted.get(), bias_desc_.get(), c_desc.get(), attributes_.get());
    matmul_ = dnnl_.primitive(matmul_desc_);

    HostMatrix given;
    given.read(operands.b, queue());
    b_.assign(1, HostMatrix(dnnl_.call<std::size_t>("dnnl_memory_desc_get_size", weights_desc())));
    describe_copies();
    dnnl_.execute(
        dnnl_.primitive(dnnl_.reorder_desc(b_desc.get(), weights_desc())),
        {{Dnnl::kSource, dnnl_.memory(b_desc.get(), given).get()}, {Dnnl::kDestination, b_memories_.front().get()}});
  }

  void copy_rhs(std::size_t copies, ColdCache& /*cache*/) override {
    b_.resize(copies, HostMatrix(b_.front()));
    describe_copies();
  }

  [[nodiscard]] bool runs_on_host() const override { return true; }
  void enqueue(std::size_t copy, cl_event* /*done*/) override {
    arguments_.front().memory = b_memories_[copy].get();
    dnnl_.execute(matmul_, arguments_);
  }
  void finish() override {}
  void copy_result() override { c_.write_back(queue()); }
  void activate() override { pinned_.emplace(); }
  void deactivate() override {
    pinned_.reset();
    std::this_thread::sleep_for(std::chrono::milliseconds(4));
  }

 private:
  [[nodiscard]] int rank() const { return problem_.b == 1 ? 2 : 3; }

  [[nodiscard]] Dnnl::Object dense(const Dnnl::Dims& sizes, bool is_transposed, Dnnl::Type type) const {
    const Dnnl::Dims strides{sizes[1] * sizes[2], is_transposed ? 1 : sizes[2], is_transposed ? sizes[1] : 1};
    return dnnl_.memory_desc(sizes, strides, type, rank());
  }

  void add_argument(int role, const Dnnl::Object& desc, HostMatrix& matrix) {
    arguments_.push_back({role, memories_.emplace_back(dnnl_.memory(desc.get(), matrix)).get()});
  }

  template <typename Value>
  void add_values(int role, const Dnnl::Object& desc, const std::vector<Value>& values) {
    HostMatrix& matrix = small_operands_.emplace_back(values.size() * sizeof(Value));
    std::memcpy(matrix.at(0), values.data(), values.size() * sizeof(Value));
    add_argument(role, desc, matrix);
  }

  /// One value, or one for each column.
  template <typename Value>
  void add_attribute(int role, const std::vector<Value>& values) {
    dnnl_.expect(attributes_, role, values.size() > 1 ? 1 << (rank() - 1) : 0);
    const Dnnl::Type type = std::is_integral_v<Value> ? Dnnl::s32 : Dnnl::f32;
    add_values(role, dnnl_.memory_desc({1, 1, std::ssize(values)}, Dnnl::Dims{1, 1, 1}, type, 1), values);
  }

  /// The library scales in floats, and adds its bias after that.
  void add_quantization(const runtime::Operands& operands) {
    std::vector<Requantization> given;
    if (operands.requantization) given.push_back(*operands.requantization);
    if (operands.channel_requantization != nullptr) {
      given = contents_of<Requantization>(operands.channel_requantization, queue());
    }
    std::vector<float> scales;
    for (const auto [multiplier, shift] : given) {
      scales.push_back(std::ldexp(static_cast<float>(multiplier), -31 - shift));
    }

    attributes_ = dnnl_.attributes();
    if (!scales.empty()) add_attribute(Dnnl::kScalesOf + Dnnl::kWeights, scales);
    for (const auto& [role, zero] : {std::pair(Dnnl::kSource, operands.a_zero),
                                     {Dnnl::kWeights, operands.b_zero},
                                     {Dnnl::kDestination, scales.empty() ? 0 : operands.c_zero}}) {
      if (zero != 0) add_attribute(Dnnl::kZeroPointsOf + role, std::vector{zero});
    }
    bias_desc_ = operands.bias != nullptr ? dense({1, 1, problem_.n}, false, Dnnl::f32) : nullptr;
    if (!bias_desc_) return;
    std::vector<float> biases;
    for (const std::int32_t bias : contents_of<std::int32_t>(operands.bias, queue())) {
      biases.push_back(static_cast<float>(bias) * (scales.empty() ? 1 : scales[biases.size() % scales.size()]));
    }
    add_values(Dnnl::kBias, bias_desc_, biases);
  }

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
  Problem problem_;
  Dnnl::Object attributes_, bias_desc_, matmul_desc_, matmul_;
  HostMatrix a_, c_;
  std::vector<HostMatrix> b_;  ///< by copy
  std::deque<HostMatrix> small_operands_;
  std::vector<Dnnl::Object> memories_, b_memories_;
  std::vector<Dnnl::Argument> arguments_;  ///< the weights are the first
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
  return std::make_unique<OnednnGemm>(problem, queue);
}

const bool kHasOnednn = register_backend("onednn", {onednn_version, prepare_onednn});

}  // namespace
}  // namespace gemmsmith
