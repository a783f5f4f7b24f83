// Arm Compute Library: with its own heuristics, or held to one configuration of an `acl_` family by an .mlgo file of
// one leaf. The library replaces and clamps in silence, so what it built is read back and compared.

#include <algorithm>
#include <regex>

#include "acl/gpus.hpp"
#include "acl/leaf.hpp"
#include "acl/mlgo_text.hpp"
#include "runtime/program_cache.hpp"
#include "runtime/verify/inputs.hpp"
#include "support/files.hpp"
#include "support/shared_library.hpp"
#include "worker/acl/plugin.hpp"
#include "worker/backend.hpp"

namespace gemmsmith {
namespace {

acl::Library& acl_library() try {
  static acl::Library* const library =
      SharedLibrary({"libgemmsmith_acl.so"}).function<acl::Library*()>("gemmsmith_acl_library")();
  return *library;
} catch (const Unsupported& error) {
  throw Unsupported("{}; `scripts/with_driver.sh acl COMMAND` adds Arm Compute Library", error.what());
}

template <typename Action>
auto with_our_errors(Action action) try {
  return action();
} catch (const acl::Refused& error) {
  throw Unsupported("Arm Compute Library refuses: {}", error.what());
} catch (const acl::CallFailed& error) {
  static std::string call;  // a cl::Error only points to it
  call = error.what();
  throw cl::Error(error.status, call.c_str());
}

/// The GPU whose heuristics the library follows. It would take any other maker's for its oldest.
std::string followed_gpu(const std::string& device_name) {
  constexpr const char* kVariable = "GEMMSMITH_ACL_TARGET";
  if (!environment_variable(kVariable).empty()) {
    return located(kVariable, [] { return parse_acl_gpu(environment_variable(kVariable)); });
  }
  return device_name.find("Mali-") != std::string::npos ? acl_library().target_of(device_name) : "g710";
}

/// The text of the file that the library is to load, if the user names one. It would ignore one for another GPU.
std::string users_mlgo(const std::string& gpu) try {
  const std::string file = environment_variable("GEMMSMITH_ACL_MLGO");
  if (file.empty()) return "";
  std::string text = read_file(file);
  if (std::ranges::count(located(file, [&] { return parse_mlgo(text); }), gpu, &MlgoTree::gpu) == 0) {
    throw InputError("{}: has no trees for {}; see --mlgo-target and GEMMSMITH_ACL_TARGET", file, gpu);
  }
  return text;
} catch (const InputError& error) {
  throw Unsupported("GEMMSMITH_ACL_MLGO: {}", error.what());
}

/// Without lines such as "#define convert_uchar2_sat convert_uchar2_sat". They mean nothing, except under PoCL, whose
/// built-in functions are macros.
std::string without_idle_macros(std::string source) {
  for (const int width : {2, 3, 4, 8, 16}) {
    const std::size_t at = source.find(fmt::format("#define convert_uchar{}_sat ", width));
    if (at != std::string::npos) source.erase(at, source.find('\n', at) - at);
  }
  return source;
}

/// With the library's own build options, less one that only its image kernels read and that differs for every N.
cl_program build_for_acl(const cl::CommandQueue& queue, const std::string& source, std::string options) {
  static auto* const programs =
      new ProgramCache(queue.getInfo<CL_QUEUE_CONTEXT>(), queue.getInfo<CL_QUEUE_DEVICE>(),
                       runtime::default_cache_folder());  // never destroyed, since the driver may be gone by then
  static const std::regex height(R"( -DRHS_HEIGHT=\d+)");
  if (options.find("-DOPENCL_IMAGE_SUPPORT") == std::string::npos) options = std::regex_replace(options, height, "");
  cl::Program program = programs->get({without_idle_macros(source), options + " -w"});
  return std::exchange(program(), nullptr);
}

void copy_padded(const cl::CommandQueue& queue, cl_mem dense, cl_mem padded, const acl::PaddedLayout& layout) {
  const cl::Buffer to(padded, true);
  const std::size_t bytes = to.getInfo<CL_MEM_SIZE>();
  if (bytes == layout.region[0] * layout.region[1] * layout.region[2]) {
    queue.enqueueCopyBuffer(cl::Buffer(dense, true), to, 0, 0, bytes);
    return;
  }
  queue.enqueueCopyBufferRect(cl::Buffer(dense, true), to, {0, 0, 0}, layout.origin, layout.region, 0, 0,
                              layout.row_pitch, layout.slice_pitch);
}

/// The configuration of the kernel that multiplies, from its name and its build options.
Config config_of(const std::vector<acl::BuiltKernel>& kernels) {
  const auto main = std::ranges::find_if(kernels, [](const auto& each) {
    return each.name.find("_mm_") != std::string::npos || each.name.starts_with("mat_mul");
  });
  if (main == kernels.end()) throw Unsupported("Arm Compute Library built no kernel that multiplies");
  const auto is_named = [&](const char* pattern) { return std::regex_search(main->name, std::regex(pattern)); };
  const auto define = [&](const std::string& name) -> std::int64_t {
    std::smatch found;
    if (!std::regex_search(main->options, found, std::regex("-D" + name + R"((?:=(\d+))?\b)"))) return 0;
    return found[1].matched ? std::stoll(found[1]) : 1;
  };
  if (is_named("^mat_mul")) {
    const bool has_image = main->options.find("-DRHS_TENSOR_TYPE=IMAGE") != std::string::npos;
    return make_config(
        is_named("_mmul") ? "acl_matmul_mmul" : kMatMulFamily,
        {{"m0", define("M0")}, {"n0", define("N0")}, {"k0", define("K0")}, {"export_to_image", has_image}});
  }
  const AclKernel kernel = is_named("_mmul")       ? AclKernel::mmul
                           : is_named("_only_rhs") ? AclKernel::only_rhs
                           : is_named("_reshaped") ? AclKernel::reshaped
                                                   : AclKernel::native;
  return AclLeaf{kernel,
                 define("M0"),
                 define("N0"),
                 define("K0"),
                 define("V0"),
                 define("H0"),
                 define("LHS_INTERLEAVE") != 0,
                 define("RHS_INTERLEAVE") != 0,
                 is_named("_rhs_t(_|$)"),
                 is_named("_texture")}
      .config();
}

class AclGemm : public PreparedGemm {
 public:
  AclGemm(const Kernel& kernel, const Problem& problem, const cl::CommandQueue& given_queue)
      : PreparedGemm(given_queue),
        request_{given_queue(), std::bind_front(build_for_acl, given_queue), std::bind_front(copy_padded, given_queue),
                 followed_gpu(kernel.device().name), problem} {
    const DataTypeInfo& type = info(problem.dtype);
    if (std::max(type.a.bytes_for(problem.m * problem.k), type.plain_c().bytes_for(problem.m * problem.n)) >
        INT32_MAX / problem.b) {
      throw Unsupported("Arm Compute Library addresses a tensor with 32 bits");
    }
    request_.is_matmul = kernel.family().library == kMatMulFamily;
    if (kernel.config().parameters.empty()) {
      if (!request_.is_matmul) request_.mlgo = users_mlgo(request_.target);
    } else if (request_.is_matmul) {
      const auto [m0, n0, k0, export_to_image] = matmul_blocks(kernel.config()).value();
      request_.matmul = {static_cast<int>(m0), static_cast<int>(n0), static_cast<int>(k0), export_to_image != 0};
    } else {
      hold_to(kernel.config());
    }
  }

  /// Builds the programs, and touches no buffer.
  std::unique_ptr<acl::Gemm> configure(const runtime::Operands& operands) {
    request_.a_zero = operands.a_zero;
    request_.b_zero = operands.b_zero;
    request_.c_zero = operands.c_zero;
    request_.requantization = operands.requantization;
    return with_our_errors([&] { return acl_library().configure(request_); });
  }

  void bind(const runtime::Operands& operands) override {
    operands_ = operands;
    copies_.clear();
    add_copy();
  }

  [[nodiscard]] std::string own_choice() const override { return expected_ || request_.matmul ? "" : built_; }

  void copy_rhs(std::size_t copies, ColdCache& /*cache*/) override {
    while (copies_.size() < copies) add_copy();
  }

  void enqueue(std::size_t copy, cl_event* done) override {
    with_our_errors([&] { copies_[copy]->run(done); });
  }

 private:
  void hold_to(const Config& config) {
    const Problem& problem = request_.problem;
    const std::optional<AclLeaf> leaf = acl_leaf(config, problem.dtype);
    if (!leaf) throw Unsupported("Arm Compute Library has no such kernel");
    AclLeaf spelled_out = *leaf;
    if (leaf->h0 == 0) spelled_out.h0 = std::max<std::int64_t>(problem.n / leaf->n0, 1);
    expected_ = spelled_out.config().text;
    if (leaf->kernel == AclKernel::mmul) {
      request_.mmul = {static_cast<unsigned>(leaf->m0), static_cast<unsigned>(leaf->n0), leaf->export_to_image};
      return;
    }
    // The native float kernel runs for a dynamic B only, and takes its block sizes from the tree of another.
    request_.has_dynamic_rhs = leaf->kernel == AclKernel::native && !is_quantized(problem.dtype);
    AclLeaf in_file = *leaf;
    if (request_.has_dynamic_rhs) in_file.kernel = AclKernel::only_rhs;
    MlgoNode only_leaf;
    only_leaf.leaf.choice = in_file;
    request_.mlgo = mlgo_text({{request_.target, 1, problem.dtype, std::nullopt, only_leaf},
                               {request_.target, 1, problem.dtype, in_file.kernel, only_leaf}});
  }

  void add_copy() {
    std::unique_ptr<acl::Gemm> gemm = configure(operands_);
    if (copies_.empty()) built_ = config_of(gemm->kernels()).text;
    if (expected_ && built_ != *expected_) throw Unsupported("Arm Compute Library built {} in its place", built_);
    with_our_errors([&] { gemm->bind(operands_.a, operands_.b, operands_.c, operands_.bias); });
    copies_.push_back(std::move(gemm));
  }

  acl::GemmRequest request_;
  std::optional<std::string> expected_;
  std::string built_;
  runtime::Operands operands_;
  std::vector<std::unique_ptr<acl::Gemm>> copies_;  ///< each with a B of its own
};

std::string acl_version(const cl::Device& device) {
  return fmt::format("{} as a {}", acl_library().version(), followed_gpu(describe(device).name));
}

std::string acl_version_with_mlgo(const cl::Device& device) {
  const bool has_file = !users_mlgo(followed_gpu(describe(device).name)).empty();
  return acl_version(device) + (has_file ? " with " + environment_variable("GEMMSMITH_ACL_MLGO") : "");
}

std::unique_ptr<PreparedGemm> prepare_acl(const Kernel& kernel, const Problem& problem, const cl::CommandQueue& queue) {
  return std::make_unique<AclGemm>(kernel, problem, queue);
}

/// A quantized GEMM is verified with its requantization and without, and has a build for each.
void compile_acl(const Kernel& kernel, const Problem& problem, const cl::CommandQueue& queue) {
  AclGemm gemm(kernel, problem, queue);
  const Inputs inputs = Inputs::exact(problem);
  runtime::Operands operands{.a_zero = inputs.a_zero, .b_zero = inputs.b_zero, .c_zero = inputs.c_zero};
  gemm.configure(operands);
  if (inputs.requantization.empty()) return;
  operands.requantization = inputs.requantization.front();
  gemm.configure(operands);
}

const bool kHasAcl = register_backend("acl", {acl_version_with_mlgo, prepare_acl, compile_acl});
const bool kHasAclMatMul = register_backend(kMatMulFamily, {acl_version, prepare_acl, compile_acl});

}  // namespace
}  // namespace gemmsmith
