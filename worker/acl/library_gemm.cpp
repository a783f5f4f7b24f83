#include "worker/acl/library_gemm.hpp"

#include <arm_compute/function_info/MatMulInfo.h>
#include <arm_compute/runtime/CL/functions/CLGEMM.h>
#include <arm_compute/runtime/CL/functions/CLGEMMLowpMatrixMultiplyCore.h>
#include <arm_compute/runtime/CL/functions/CLMatMul.h>

#include "worker/acl/driver_hooks.hpp"
#include "worker/acl/matmul.hpp"
#include "worker/acl/mmul.hpp"

namespace gemmsmith::acl {
namespace {

namespace arm = arm_compute;

arm::DataType element_type(DataType dtype) {
  if (dtype == DataType::f32) return arm::DataType::F32;
  return dtype == DataType::qasymm8 ? arm::DataType::QASYMM8 : arm::DataType::F16;
}

void describe(arm::CLTensor& tensor, std::int64_t rows, std::int64_t columns, std::int64_t batches, arm::DataType type,
              std::int32_t offset = 0) {
  const arm::TensorShape shape(static_cast<std::size_t>(columns), static_cast<std::size_t>(rows),
                               static_cast<std::size_t>(batches));
  tensor.allocator()->init(arm::TensorInfo(shape, 1, type, arm::QuantizationInfo(1.0F, offset)));
}

/// Debian builds the library without its assertions, so nothing else would ask.
void require(const arm::Status& status) {
  if (!status) throw Refused(status.error_description());
}

void use_in_place(arm::CLTensor& tensor, cl_mem buffer) {
  if (tensor.info()->has_padding()) throw Refused("it wants A or C padded");
  require(tensor.allocator()->import_memory(cl::Buffer(buffer, true)));
}

void copy_into(arm::CLTensor& tensor, cl_mem dense, const Copier& copy) {
  tensor.allocator()->allocate();
  const arm::ITensorInfo& info = *tensor.info();
  const arm::PaddingSize padding = info.padding();
  const std::size_t element = info.element_size();
  const std::size_t row = (padding.left + info.dimension(0) + padding.right) * element;
  copy(dense, tensor.cl_buffer()(),
       {.origin = {padding.left * element, padding.top, 0},
        .region = {info.dimension(0) * element, info.dimension(1), info.dimension(2)},
        .row_pitch = row,
        .slice_pitch = row * (padding.top + info.dimension(1) + padding.bottom)});
}

arm::GEMMLowpOutputStageInfo output_stage(const Requantization& scale, std::int32_t c_zero) {
  return {.type = arm::GEMMLowpOutputStageType::QUANTIZE_DOWN_FIXEDPOINT,
          .gemmlowp_offset = c_zero,
          .gemmlowp_multiplier = scale.multiplier,
          .gemmlowp_shift = scale.shift,
          .gemmlowp_min_bound = 0,
          .gemmlowp_max_bound = UINT8_MAX,
          .gemmlowp_multipliers = {scale.multiplier},
          .gemmlowp_shifts = {scale.shift},
          .output_data_type = arm::DataType::QASYMM8};
}

}  // namespace

void with_plugin_errors(const std::function<void()>& action) try { action(); } catch (const cl::Error& error) {
  throw CallFailed(error.err(), error.what());
} catch (const std::runtime_error& error) {
  if (typeid(error) != typeid(std::runtime_error)) throw;
  throw Refused(error.what());
}

LibraryGemm::LibraryGemm(const GemmRequest& request)
    : copier_(request.copier), is_constant_(request.problem.rhs_constant) {
  const Problem& p = request.problem;
  const arm::DataType type = element_type(p.dtype);
  const auto describe_input = [&](Input& input, std::int64_t rows, std::int64_t columns, bool is_transposed,
                                  std::int32_t zero) {
    // The library adds its offsets.
    describe(input.upright, rows, columns, p.b, type, -zero);
    describe(input.stored, is_transposed ? columns : rows, is_transposed ? rows : columns, p.b, type, -zero);
    if (is_transposed && !request.is_matmul) input.transpose.emplace();
  };
  describe_input(a_, p.m, p.k, p.trans_a, request.a_zero);
  describe_input(b_, p.k, p.n, p.trans_b, request.b_zero);
  const bool holds_sums = p.dtype == DataType::qasymm8 && !request.requantization;
  describe(c_, p.m, p.n, p.b, holds_sums ? arm::DataType::S32 : type);
  describe(bias_, 1, p.n, 1, arm::DataType::S32);
  b_.for_gemm().info()->set_are_values_constant(!request.has_dynamic_rhs);
  kernels_ = DriverHooks::get().record_kernels(request.compiler, [&] { configure(request); });
}

void LibraryGemm::configure(const GemmRequest& request) {
  arm::CLTensor& a = a_.for_gemm();
  arm::CLTensor& b = b_.for_gemm();
  arm::GEMMInfo info(false, false, is_constant_);
  if (request.matmul) {
    function_ = std::make_unique<MatMulFunction>(a, b, c_, request.problem, *request.matmul);
  } else if (request.is_matmul) {
    auto matmul = std::make_unique<arm::CLMatMul>();
    matmul->configure(&a, &b, &c_, arm::MatMulInfo().adj_lhs(request.problem.trans_a).adj_rhs(request.problem.trans_b));
    function_ = std::move(matmul);
  } else if (request.mmul) {
    function_ = std::make_unique<MmulFunction>(a, b, c_, request.problem, *request.mmul);
  } else if (request.problem.dtype == DataType::qasymm8) {
    if (request.requantization) {
      arm::GEMMLowpOutputStageInfo stage = output_stage(*request.requantization, request.c_zero);
      info.set_gemmlowp_output_stage(stage);
    }
    auto gemm = std::make_unique<arm::CLGEMMLowpMatrixMultiplyCore>();
    gemm->configure(&a, &b, &bias_, &c_, info);
    function_ = std::move(gemm);
  } else {
    auto gemm = std::make_unique<arm::CLGEMM>();
    gemm->configure(&a, &b, nullptr, &c_, 1, 0, info);
    function_ = std::move(gemm);
  }
  for (Input* input : {&a_, &b_}) {
    if (input->transpose) input->transpose->configure(&input->stored, &input->upright);
  }
}

void LibraryGemm::bind(cl_mem a, cl_mem b, cl_mem c, cl_mem bias) {
  with_plugin_errors([&] {
    use_in_place(a_.stored, a);
    use_in_place(c_, c);
    copy_into(b_.stored, b, copier_);
    if (bias != nullptr) copy_into(bias_, bias, copier_);
    for (Input* input : {&a_, &b_}) {
      if (input->transpose) input->upright.allocator()->allocate();
    }
    if (b_.transpose && is_constant_) b_.transpose->run();
    function_->prepare();
    if (!b_.for_gemm().is_used()) b_.for_gemm().allocator()->free();
  });
}

void LibraryGemm::run(cl_event* done) {
  with_plugin_errors([&] {
    if (a_.transpose) a_.transpose->run();
    if (b_.transpose && !is_constant_) b_.transpose->run();
    DriverHooks::get().with_event(done, [&] { function_->run(); });
  });
}

}  // namespace gemmsmith::acl
