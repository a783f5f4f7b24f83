#include "runtime/operand_check.hpp"

#include <algorithm>

#include "core/epilogue.hpp"
#include "runtime/opencl.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

constexpr Format kRequantization{.encoding = Encoding::int32, .bits = 64};  // which kernels read as an int2

template <typename Value>
Value buffer_info(cl_mem buffer, cl_mem_info name) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is one of the values
  check_status(clGetMemObjectInfo(buffer, name, sizeof value, &value, nullptr), "clGetMemObjectInfo");
  return value;
}

void require_room(std::string_view name, cl_mem buffer, std::int64_t elements, const Format& format) {
  if (buffer == nullptr) throw InputError("the buffer {} is missing", name);
  const auto bytes = buffer_info<std::size_t>(buffer, CL_MEM_SIZE);
  if (format.elements_in(static_cast<std::int64_t>(bytes)) >= elements) return;
  throw InputError("the buffer {} has {} bytes, and needs {} {} of {}", name, bytes, elements / format.block_size,
                   format.is_in_blocks() ? "blocks" : "elements", format.bytes_for(1));
}

Footprint footprint_of_a(const LaunchPlan& plan) { return {plan.layout.a, plan.problem.b, stored_a(plan.problem)}; }
Footprint footprint_of_b(const LaunchPlan& plan) { return {plan.layout.b, plan.problem.b, stored_b(plan.problem)}; }
Footprint footprint_of_c(const LaunchPlan& plan) {
  return {plan.layout.c, plan.problem.b, {plan.problem.m, plan.problem.n}};
}

/// The buffer that this one may be a part of, or null for the host's memory, and where in that it starts.
std::pair<cl_mem, std::int64_t> place_of(cl_mem buffer) {
  auto* const parent = buffer_info<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
  auto* const whole = parent != nullptr ? parent : buffer;
  const std::size_t origin = parent != nullptr ? buffer_info<std::size_t>(buffer, CL_MEM_OFFSET) : 0;
  if ((buffer_info<cl_mem_flags>(whole, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) == 0) return {whole, origin};
  return {nullptr, buffer_info<std::uintptr_t>(whole, CL_MEM_HOST_PTR) + origin};
}

Region region_of(std::string_view name, cl_mem buffer, const Footprint& matrix, const Format& format) {
  require_room(name, buffer, matrix.end(), format);
  const auto [whole, origin] = place_of(buffer);
  const std::int64_t alignment = (format.is_in_blocks() ? kFloat16 : format).bytes_for(1);
  if (origin % alignment != 0) {
    throw InputError("the buffer {} uses host memory that does not start on a multiple of {} bytes", name, alignment);
  }
  return {whole, matrix.in_bytes(format, origin)};
}

Footprint moved(std::string_view name, const Footprint& matrix, std::int64_t offset, const Format& format) {
  if (offset < -matrix.start()) throw InputError("the offset of {} lies before the start of its buffer", name);
  if (offset % format.block_size != 0) {
    throw InputError("{} is in blocks, so its offset must be a multiple of {}", name, format.block_size);
  }
  return offset == 0 ? matrix : matrix.moved(offset);
}

bool overlap(const Region& one, const Region& other) {
  return one.whole == other.whole && one.bytes.overlaps(other.bytes);
}

bool is_requantized(const runtime::Operands& operands) {
  return operands.requantization || operands.channel_requantization != nullptr;
}

bool has_zero_points(const runtime::Operands& operands) {
  return operands.a_zero != 0 || operands.b_zero != 0 || operands.c_zero != 0;
}

void check_zero_point(std::string_view name, std::int32_t zero, const Format& format) {
  if (zero >= format.lowest && zero <= format.highest) return;
  throw InputError("{} is {}, and must lie between {} and {}", name, zero, format.lowest, format.highest);
}

}  // namespace

std::uintptr_t host_address_of(cl_mem buffer) {
  const auto [whole, origin] = place_of(buffer);
  return whole == nullptr ? to_size(origin) : 0;
}

OperandCheck::OperandCheck(const LaunchPlan& plan)
    : problem_(plan.problem), a_(footprint_of_a(plan)), b_(footprint_of_b(plan)), c_(footprint_of_c(plan)) {
  if (std::max({a_.end(), b_.end(), c_.end()}) == INT64_MAX) throw InputError("the layout is larger than any buffer");
  for (const Launch& launch : plan.launches) {
    if (launch.takes(Operand::c)) {
      writes_only_results_ = writes_only_results_ && launch.takes(Operand::residual) && !launch.is_helper;
      takes_shifts_ = launch.takes(Operand::shifts);
    }
    if (launch.is_helper) continue;
    for (const PlannedArgument& argument : launch.arguments) {
      if (const auto* operand = std::get_if<Operand>(&argument)) taken_.insert(*operand);
    }
  }
}

void OperandCheck::resize(const LaunchPlan& plan) {
  problem_ = plan.problem;
  a_ = footprint_of_a(plan);
  b_ = footprint_of_b(plan);
  c_ = footprint_of_c(plan);
}

void OperandCheck::require_taken(Operand operand, bool is_used, std::string_view name) const {
  if (is_used && !taken_.contains(operand)) throw Unsupported("the kernels do not take {}", name);
}

void OperandCheck::keep_clear_of(cl_mem scratch, std::size_t bytes) {
  scratch_ = region_of("scratch", scratch, {{}, 1, {1, static_cast<std::int64_t>(bytes)}}, kUint8);
}

void OperandCheck::check_b(cl_mem b, std::int64_t offset) const {
  const Format& format = info(problem_.dtype).b;
  if (problem_.rhs_constant && offset != 0) throw InputError("a constant B has its offset in the layout");
  region_of("b", b, moved("b", b_, offset, format), format);
}

void OperandCheck::check_the_rest(const runtime::Operands& operands) const {
  if (problem_.rhs_constant && operands.offsets.b != 0) check_b(operands.b, operands.offsets.b);
  is_quantized(problem_.dtype) ? check_integers(operands) : check_floats(operands);
  check_epilogue(operands);
  check_buffers(operands);
}

void OperandCheck::check_floats(const runtime::Operands& operands) const {
  if (is_requantized(operands) || has_zero_points(operands) || operands.channel_scales != nullptr) {
    throw Unsupported("{} has no requantization, zero points or channel scales", name_of(problem_.dtype));
  }
  require_taken(Operand::alpha, operands.alpha != 1, "alpha");
  require_taken(Operand::beta, operands.beta != 0, "beta");
}

void OperandCheck::check_integers(const runtime::Operands& operands) const {
  const DataTypeInfo& type = info(problem_.dtype);
  if (operands.beta != 0) throw Unsupported("the 8-bit types have no beta");
  if (!problem_.float_output && (operands.alpha != 1 || operands.channel_scales != nullptr)) {
    throw Unsupported("the 8-bit types have no alpha or channel scales, unless the problem has float_output");
  }
  if (problem_.float_output && (is_requantized(operands) || operands.c_zero != 0)) {
    throw InputError("a float output has no requantization or c_zero");
  }
  if (!has_b_zero(type.type) && operands.b_zero != 0) throw Unsupported("{} has no zero point for B", type.name);
  check_zero_point("a_zero", operands.a_zero, type.a);
  check_zero_point("b_zero", operands.b_zero, type.b);
  check_zero_point("c_zero", operands.c_zero, type.c);
  require_taken(Operand::bias, operands.bias != nullptr && !problem_.float_output, "bias");
  require_taken(Operand::requantization, is_requantized(operands), "requantization");
  require_taken(Operand::zero_points, has_zero_points(operands), "zero_points");
  if (is_requantized(operands)) check_requantization(operands);
}

/// The epilogue is compiled in, so an operand that the problem does not announce would be ignored.
void OperandCheck::check_epilogue(const runtime::Operands& operands) const {
  const bool has_integer_c = is_quantized(problem_.dtype) && !problem_.float_output;
  if (operands.bias != nullptr && !problem_.bias && !has_integer_c) {
    throw Unsupported("the plan has no bias; make it for a problem that has one");
  }
  if (operands.residual != nullptr && !problem_.residual) {
    throw Unsupported("the plan has no residual; make it for a problem that has one");
  }
  if (operands.gate != nullptr && !problem_.gate) {
    throw Unsupported("the plan has no gate; make it for a problem that has one");
  }
  if (problem_.residual && operands.offsets.residual != operands.offsets.c && !takes_shifts_) {
    throw Unsupported("the kernels have an epilogue of their own, in which the residual has the offset of C");
  }
  const runtime::Operands usual;
  if (problem_.activation != Activation::clamp &&
      (operands.clamp_low != usual.clamp_low || operands.clamp_high != usual.clamp_high)) {
    throw Unsupported("the plan has no clamp; make it for a problem with that activation");
  }
  if (!std::is_lteq(operands.clamp_low <=> operands.clamp_high)) {
    throw InputError("clamp_low must not exceed clamp_high");
  }
}

void OperandCheck::check_buffers(const runtime::Operands& operands) const {
  const DataTypeInfo& type = info(problem_.dtype);
  const Format& floats = epilogue_format(problem_.dtype);
  const Format& unrequantized = has_epilogue(problem_) ? floats : type.plain_c();
  const Offsets& offsets = operands.offsets;
  const Region c =
      region_of("c", operands.c, moved("c", c_, offsets.c, type.c), is_requantized(operands) ? type.c : unrequantized);
  if (scratch_ && overlap(*scratch_, c)) throw InputError("the scratch buffer overlaps c");
  const auto check_apart = [&](std::string_view name, const Region& input) {
    if (overlap(c, input)) throw InputError("c overlaps {}", name);
    if (scratch_ && overlap(*scratch_, input)) throw InputError("the scratch buffer overlaps {}", name);
  };
  const auto check_input = [&](std::string_view name, cl_mem buffer, const Footprint& matrix, const Format& format) {
    check_apart(name, region_of(name, buffer, matrix, format));
  };
  const Footprint columns({}, 1, {1, problem_.n});
  check_input("a", operands.a, moved("a", a_, offsets.a, type.a), type.a);
  if (operands.b != nullptr) check_input("b", operands.b, moved("b", b_, offsets.b, type.b), type.b);
  if (operands.bias != nullptr || (problem_.bias && has_epilogue(problem_))) {
    check_input("bias", operands.bias, columns, unrequantized);
  }
  if (operands.channel_requantization != nullptr) {
    check_input("channel_requantization", operands.channel_requantization, columns, kRequantization);
  }
  if (operands.channel_scales != nullptr) check_input("channel_scales", operands.channel_scales, columns, kFloat32);
  const auto check_like_c = [&](std::string_view name, cl_mem buffer, std::int64_t offset) {
    const Footprint matrix = moved(name, c_, offset, floats);
    const Region input = region_of(name, buffer, matrix, floats);
    if (input.whole != c.whole || input.bytes.start() != c.bytes.start()) return check_apart(name, input);
    if (!writes_only_results_) {
      throw Unsupported("the kernels do not fuse the epilogue, so the {} cannot be C itself", name);
    }
  };
  if (problem_.gate) check_like_c("gate", operands.gate, offsets.gate);
  if (problem_.residual) check_like_c("residual", operands.residual, offsets.residual);
}

void OperandCheck::check_requantization(const runtime::Operands& operands) const {
  const std::string_view type = name_of(problem_.dtype);
  if (is_per_channel(problem_.dtype)) {
    if (operands.requantization) throw InputError("{} takes channel_requantization", type);
    return;
  }
  if (operands.channel_requantization != nullptr || !operands.requantization) {
    throw InputError("{} takes one requantization for all columns", type);
  }
  if (const auto [multiplier, shift] = *operands.requantization; multiplier < 1 || shift < -31 || shift > 31) {
    throw InputError("the requantization needs a positive multiplier, and a shift from -31 to 31");
  }
}

}  // namespace gemmsmith
