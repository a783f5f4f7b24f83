// For each line "m n k b is_rhs_constant", prints what the generated source chooses, and what Arm Compute Library
// chooses from the .mlgo file that is the argument. It needs the library's headers, so only acl_test.py builds it.

#include <arm_compute/runtime/CL/CLGEMMHeuristicsHandle.h>
#include <arm_compute/runtime/CL/CLScheduler.h>
#include <src/runtime/CL/gemm_auto_heuristics/CLGEMMAutoHeuristics.h>

#include <iostream>

// They are in generated.h, which the compiler is given.
namespace arm_compute {
using Blocks = std::pair<GEMMLHSMatrixInfo, GEMMRHSMatrixInfo>;
// NOLINTBEGIN(readability-identifier-naming): as the library names them
namespace cl_gemm {
CLGEMMKernelType select_kernel_G710_f32(unsigned m, unsigned n, unsigned k, unsigned b, bool is_rhs_constant);
}
namespace opencl::kernels::gemm {
Blocks configure_native_G710_f32(unsigned m, unsigned n, unsigned k, unsigned b);
Blocks configure_reshaped_only_rhs_G710_f32(unsigned m, unsigned n, unsigned k, unsigned b);
Blocks configure_reshaped_G710_f32(unsigned m, unsigned n, unsigned k, unsigned b);
}  // namespace opencl::kernels::gemm
// NOLINTEND(readability-identifier-naming)
}  // namespace arm_compute

namespace {

namespace arm = arm_compute;
namespace generated = arm::opencl::kernels::gemm;
namespace loaded = arm::cl_gemm::auto_heuristics;
void print(arm::CLGEMMKernelType type, const arm::Blocks& blocks) {
  const auto& [lhs, rhs] = blocks;
  const bool packs_lhs = type == arm::CLGEMMKernelType::RESHAPED;
  const bool packs_rhs = type != arm::CLGEMMKernelType::NATIVE;
  std::cout << (packs_rhs ? "acl_reshaped" : "acl_native") << (packs_rhs && !packs_lhs ? "_only_rhs" : "");
  std::cout << " m0=" << lhs.m0 << " n0=" << rhs.n0 << " k0=" << rhs.k0;
  if (packs_lhs) std::cout << " v0=" << lhs.v0;
  if (packs_rhs) std::cout << " h0=" << rhs.h0;
  if (packs_lhs) std::cout << " interleave_lhs=" << lhs.interleave;
  if (packs_rhs) {
    std::cout << " interleave_rhs=" << rhs.interleave << " transpose_rhs=" << rhs.transpose
              << " export_to_image=" << rhs.export_to_cl_image;
  }
  std::cout << (packs_lhs && lhs.transpose == rhs.transpose ? " with both sides alike\n" : "\n");
}

void print_generated(const loaded::CommonQuery& q, bool is_rhs_constant) {
  const arm::CLGEMMKernelType type = arm::cl_gemm::select_kernel_G710_f32(q.m, q.n, q.k, q.b, is_rhs_constant);
  auto* configure = generated::configure_reshaped_only_rhs_G710_f32;
  if (type == arm::CLGEMMKernelType::NATIVE) configure = generated::configure_native_G710_f32;
  if (type == arm::CLGEMMKernelType::RESHAPED) configure = generated::configure_reshaped_G710_f32;
  print(type, configure(q.m, q.n, q.k, q.b));
}

void print_loaded(const loaded::CommonQuery& query) {
  const arm::CLGEMMKernelType type = loaded::select_mlgo_gemm_kernel(query, true).gemm_type;
  const loaded::GEMMConfigResult blocks = type == arm::CLGEMMKernelType::RESHAPED
                                              ? loaded::select_mlgo_gemm_config_reshaped(query)
                                              : loaded::select_mlgo_gemm_config_reshaped_only_rhs(query);
  print(type, {blocks.lhs_info, blocks.rhs_info});
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  arm::CLGEMMHeuristicsHandle heuristics;
  if (!heuristics.reload_from_file(argv[1])) throw std::runtime_error("the library rejects the file");
  arm::CLScheduler::get().default_init(nullptr, &heuristics);
  loaded::CommonQuery query{arm::GPUTarget::G710, arm::DataType::F32, 0, 0, 0, 0};
  for (bool is_rhs_constant = false; std::cin >> query.m >> query.n >> query.k >> query.b >> is_rhs_constant;) {
    print_generated(query, is_rhs_constant);
    print_loaded(query);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
