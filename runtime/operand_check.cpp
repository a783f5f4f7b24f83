#include "runtime/operand_check.hpp"

#include "runtime/opencl.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

std::int64_t elements_spanned(const MatrixLayout& layout, std::int64_t batches, std::int64_t rows, std::int64_t columns,
                              bool is_transposed) {
  if (is_transposed) std::swap(rows, columns);
  std::int64_t end = layout.offset;
  for (const auto& [count, step] : {std::pair(batches - 1, layout.stride), {rows - 1, layout.ld}, {columns, 1}}) {
    if (count > 0 && step > (INT64_MAX - end) / count) throw InputError("the layout is larger than any buffer");
    end += count * step;
  }
  return end;
}

void require_room(std::string_view name, cl_mem buffer, std::int64_t elements, const Format& format) {
  if (buffer == nullptr) throw InputError("the buffer {} is missing", name);
  std::size_t bytes = 0;
  check_status(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr), "clGetMemObjectInfo");
  if (format.elements_in(static_cast<std::int64_t>(bytes)) < elements) {
    throw InputError("the buffer {} has {} bytes, and needs {} elements of {}", name, bytes, elements,
                     format.bytes_for(1));
  }
}

}  // namespace

OperandCheck::OperandCheck(const LaunchPlan& plan)
    : dtype_(plan.problem.dtype),
      columns_(plan.problem.n),
      a_elements_(
          elements_spanned(plan.layout.a, plan.problem.b, plan.problem.m, plan.problem.k, plan.problem.trans_a)),
      b_elements_(
          elements_spanned(plan.layout.b, plan.problem.b, plan.problem.k, plan.problem.n, plan.problem.trans_b)),
      c_elements_(elements_spanned(plan.layout.c, plan.problem.b, plan.problem.m, plan.problem.n, false)) {
  for (const Launch& launch : plan.launches) {
    for (const PlannedArgument& argument : launch.arguments) {
      if (const auto* operand = std::get_if<Operand>(&argument)) taken_.insert(*operand);
    }
  }
}

void OperandCheck::require_taken(Operand operand, bool is_used, std::string_view name) const {
  if (is_used && !taken_.contains(operand)) throw Unsupported("the kernels do not take {}", name);
}

void OperandCheck::check_b(cl_mem b) const { require_room("b", b, b_elements_, info(dtype_).b); }

void OperandCheck::check_the_rest(const runtime::Operands& operands) const {
  const bool has_bias = operands.bias != nullptr;
  const bool is_requantized = operands.requantization || operands.channel_requantization != nullptr;
  const bool has_zero_points = operands.a_zero != 0 || operands.b_zero != 0 || operands.c_zero != 0;
  if (is_quantized(dtype_) && (operands.alpha != 1 || operands.beta != 0)) {
    throw Unsupported("quantized types have no alpha or beta");
  }
  if (!is_quantized(dtype_) && (has_bias || is_requantized || has_zero_points)) {
    throw Unsupported("{} has no bias, requantization or zero points", name_of(dtype_));
  }
  if (!has_b_zero(dtype_) && operands.b_zero != 0) throw Unsupported("{} has no zero point for B", name_of(dtype_));
  require_taken(Operand::alpha, operands.alpha != 1, "alpha");
  require_taken(Operand::beta, operands.beta != 0, "beta");
  require_taken(Operand::bias, has_bias, "bias");
  require_taken(Operand::requantization, is_requantized, "requantization");
  require_taken(Operand::zero_points, has_zero_points, "zero_points");

  const DataTypeInfo& type = info(dtype_);
  require_room("a", operands.a, a_elements_, type.a);
  require_room("c", operands.c, c_elements_, is_requantized ? type.c : type.plain_c());
  if (has_bias) require_room("bias", operands.bias, columns_, type.accumulator);
  if (is_requantized) check_requantization(operands);
}

void OperandCheck::check_requantization(const runtime::Operands& operands) const {
  if (is_per_channel(dtype_)) {
    if (operands.requantization) throw InputError("{} takes channel_requantization", name_of(dtype_));
    return require_room("channel_requantization", operands.channel_requantization, 2 * columns_, kInt32);
  }
  if (operands.channel_requantization != nullptr || !operands.requantization) {
    throw InputError("{} takes one requantization for all columns", name_of(dtype_));
  }
  if (const auto [multiplier, shift] = *operands.requantization; multiplier < 1 || shift < -31 || shift > 31) {
    throw InputError("the requantization needs a positive multiplier, and a shift from -31 to 31");
  }
}

}  // namespace gemmsmith
