#include "runtime/executor.hpp"

#include <algorithm>

#include "kernels/work_group.hpp"
#include "support/files.hpp"

namespace gemmsmith {
namespace {

template <typename... Value>
void set_argument(cl::Kernel& kernel, cl_uint index, const Value&... value) try {
  kernel.setArg(index, value...);
} catch (const cl::Error& error) {
  if (error.err() != CL_INVALID_ARG_SIZE) throw;
  throw BuildFailure("parameter {} of '{}', counting from 1, has another type than the manifest's argument for it",
                     index + 1, kernel.getInfo<CL_KERNEL_FUNCTION_NAME>());
}

void set_operand(cl::Kernel& kernel, cl_uint index, Operand operand, const runtime::Operands& operands,
                 const Problem& problem) {
  const auto set_buffer = [&](const cl_mem& buffer) { set_argument(kernel, index, sizeof(cl_mem), &buffer); };
  switch (operand) {
    case Operand::a: set_buffer(operands.a); break;
    case Operand::b: set_buffer(operands.b); break;
    case Operand::c: set_buffer(operands.c); break;
    case Operand::alpha: set_argument(kernel, index, operands.alpha); break;
    case Operand::beta: set_argument(kernel, index, operands.beta); break;
    case Operand::bias: set_buffer(problem.float_output ? nullptr : operands.bias); break;
    case Operand::requantization:
      if (is_per_channel(problem.dtype)) return set_buffer(operands.channel_requantization);
      set_argument(kernel, index, operands.requantization.value_or(Requantization{0, 0}));
      break;
    case Operand::zero_points:
      set_argument(kernel, index, cl_int3{{operands.a_zero, operands.b_zero, operands.c_zero}});
      break;
    case Operand::float_bias: set_buffer(operands.bias); break;
    case Operand::residual: set_buffer(operands.residual); break;
    case Operand::channel_scales: set_buffer(operands.channel_scales); break;
    case Operand::scale_and_bounds:
      set_argument(kernel, index, cl_float3{{operands.alpha, operands.clamp_low, operands.clamp_high}});
      break;
  }
}

cl_channel_type channel_type(Encoding encoding) {
  switch (encoding) {
    case Encoding::float32: return CL_FLOAT;
    case Encoding::float16: return CL_HALF_FLOAT;
    case Encoding::bfloat16:
    case Encoding::q4_0:
    case Encoding::q8_0:
    case Encoding::uint8:
    case Encoding::int8:
    case Encoding::int32: break;
  }
  throw Unsupported("an image holds floats or halves");
}

cl::Kernel find_kernel(const Launch& launch, ProgramCache& programs) {
  const cl::Program program = programs.get(launch.program);
  cl::Kernel kernel;
  try {
    kernel = cl::Kernel(program, launch.kernel.c_str());
  } catch (const cl::Error& error) {
    throw BuildFailure("no kernel '{}' in the sources: {}", launch.kernel, describe(error));
  }
  if (const cl_uint count = kernel.getInfo<CL_KERNEL_NUM_ARGS>(); count != launch.arguments.size()) {
    throw BuildFailure("'{}' takes {} arguments, but the manifest lists {}", launch.kernel, count,
                       launch.arguments.size());
  }
  return kernel;
}

bool reads_b_in_each_call(const Launch& launch) {
  return !launch.reusable && std::ranges::any_of(launch.arguments, [](const PlannedArgument& argument) {
    return std::holds_alternative<Operand>(argument) && std::get<Operand>(argument) == Operand::b;
  });
}

/// All that decides the content of the packed B, apart from B's values.
std::string rhs_form_of(const LaunchPlan& plan, const cl::Context& context) {
  const Problem& problem = plan.problem;
  const MatrixLayout& b = plan.layout.b;
  std::string form = fmt::format("{} {} {} {} {} {} {} {} {} {}", fmt::ptr(context()), name_of(problem.dtype),
                                 problem.n, problem.k, problem.b, problem.trans_b, b.offset, b.ld, b.stride,
                                 std::ranges::any_of(plan.launches, reads_b_in_each_call));
  for (const Launch& launch : plan.launches) {
    if (!launch.reusable) continue;
    form += fmt::format("\n{} {} {} {}", launch.kernel, launch.program.source, launch.program.options,
                        fmt::join(launch.grid, "x"));
    for (const PlannedArgument& argument : launch.arguments) {
      if (const auto* value = std::get_if<std::int32_t>(&argument)) form += fmt::format(" {}", *value);
      if (const auto* value = std::get_if<std::int64_t>(&argument)) form += fmt::format(" {}", *value);
      if (const auto* value = std::get_if<Extent>(&argument)) form += fmt::format(" {}", fmt::join(*value, ","));
      if (const auto* temporary = std::get_if<TemporaryIndex>(&argument)) {
        form += fmt::format(" {}:{}", temporary->index, plan.temporaries[temporary->index].bytes);
      }
    }
  }
  return digest(form);
}

}  // namespace

Executor::Executor(LaunchPlan plan, ProgramCache& programs, cl::CommandQueue queue)
    : plan_(std::move(plan)),
      queue_(std::move(queue)),
      check_(plan_),
      rhs_form_(rhs_form_of(plan_, programs.context())) {
  if ((queue_.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    throw InputError("the queue must be in order");
  }
  if (queue_.getInfo<CL_QUEUE_CONTEXT>()() != programs.context()() ||
      queue_.getInfo<CL_QUEUE_DEVICE>()() != programs.device()()) {
    throw InputError("the queue belongs to another context or device");
  }
  for (const Launch& launch : plan_.launches) steps_.push_back(make_step(launch, programs));
  if (plan_.without_product) steps_.push_back(make_step(*plan_.without_product, programs));
  temporaries_ = allocate(false);
  if (!plan_.problem.rhs_constant) own_rhs_ = allocate_rhs();
}

Executor::Step Executor::make_step(const Launch& launch, ProgramCache& programs) {
  const cl::Device& device = programs.device();
  cl::Kernel kernel = find_kernel(launch, programs);
  if (kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device) > device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()) {
    throw Unsupported("{} needs more local memory than the device has", launch.kernel);
  }
  const auto limit = static_cast<std::int64_t>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
  const Extent local = shrink_work_group(launch.work_group, launch.work_group, limit);
  if (launch.work_group_is_fixed && local != launch.work_group) {
    throw Unsupported("as compiled, {} allows only {} items in a work-group", launch.kernel, limit);
  }
  for (cl_uint index = 0; index < launch.arguments.size(); ++index) {
    if (const auto* value = std::get_if<std::int32_t>(&launch.arguments[index])) set_argument(kernel, index, *value);
    if (const auto* value = std::get_if<std::int64_t>(&launch.arguments[index])) set_argument(kernel, index, *value);
    if (const auto* value = std::get_if<Extent>(&launch.arguments[index])) {
      set_argument(kernel, index, cl_long3{{(*value)[0], (*value)[1], (*value)[2]}});
    }
  }
  const auto global = [&](std::size_t axis) {
    return to_size(((launch.grid[axis] - 1) / local[axis] + 1) * local[axis]);
  };
  return {kernel, {global(0), global(1), global(2)}, {to_size(local[0]), to_size(local[1]), to_size(local[2])}};
}

std::vector<cl::Memory> Executor::allocate(bool for_rhs) const {
  const cl::Context context = queue_.getInfo<CL_QUEUE_CONTEXT>();
  std::vector<cl::Memory> memory;
  for (const PlannedTemporary& temporary : plan_.temporaries) {
    if (temporary.bytes == 0 || temporary.is_for_rhs != for_rhs) {
      memory.emplace_back();
    } else if (temporary.is_image) {
      const cl::ImageFormat format(CL_RGBA, channel_type(temporary.encoding));
      memory.push_back(cl::Image2D(context, CL_MEM_READ_WRITE, format, to_size(temporary.pixels_wide),
                                   to_size(temporary.pixels_high)));
    } else {
      const cl::Buffer buffer(context, CL_MEM_READ_WRITE, to_size(temporary.bytes));
      if (temporary.is_zeroed) queue_.enqueueFillBuffer(buffer, cl_uchar{0}, 0, to_size(temporary.bytes));
      memory.push_back(buffer);
    }
  }
  return memory;
}

std::size_t Executor::private_bytes() const {
  const cl::Device device = queue_.getInfo<CL_QUEUE_DEVICE>();
  cl_ulong most = 0;
  for (std::size_t step = 0; step < plan_.launches.size(); ++step) {
    if (plan_.launches[step].reusable && plan_.problem.rhs_constant) continue;
    most = std::max(most, steps_[step].kernel.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device));
  }
  return static_cast<std::size_t>(most);
}

PackedRhs Executor::allocate_rhs() const { return {rhs_form_, allocate(true)}; }

void Executor::require_accepted(const PackedRhs& rhs) const {
  if (!accepts(rhs)) throw InputError("the weights were packed for another configuration or another form of B");
}

void Executor::enqueue_step(const Launch& launch, Step& step, const runtime::Operands& operands, const PackedRhs& rhs,
                            std::span<const cl_event> wait_for, cl_event* done) {
  auto& [kernel, global, local] = step;
  const std::vector<PlannedArgument>& arguments = launch.arguments;
  for (cl_uint index = 0; index < arguments.size(); ++index) {
    if (const auto* operand = std::get_if<Operand>(&arguments[index])) {
      set_operand(kernel, index, *operand, operands, plan_.problem);
    }
    if (const auto* temporary = std::get_if<TemporaryIndex>(&arguments[index])) {
      const auto& holder = plan_.temporaries[temporary->index].is_for_rhs ? rhs.temporaries : temporaries_;
      set_argument(kernel, index, holder[temporary->index]);
    }
  }
  check_status(
      clEnqueueNDRangeKernel(queue_(), kernel(), 3, nullptr, global.get(), local.get(),
                             static_cast<cl_uint>(wait_for.size()), wait_for.empty() ? nullptr : wait_for.data(), done),
      "clEnqueueNDRangeKernel");
}

void Executor::pack(const runtime::Operands& operands, PackedRhs& rhs) {
  if (!plan_.problem.rhs_constant) throw InputError("the problem is not rhs_constant, so `enqueue` takes b itself");
  require_accepted(rhs);
  check_.check_b(operands.b);
  const std::lock_guard lock(mutex_);
  if (std::ranges::any_of(plan_.launches, reads_b_in_each_call)) rhs.in_place = cl::Buffer(operands.b, true);
  for (std::size_t step = 0; step < plan_.launches.size(); ++step) {
    if (plan_.launches[step].reusable) enqueue_step(plan_.launches[step], steps_[step], operands, rhs, {}, nullptr);
  }
  rhs.queue = queue_;
  queue_.enqueueMarkerWithWaitList(nullptr, &rhs.ready);
  queue_.flush();
}

void Executor::enqueue(runtime::Operands operands, const PackedRhs* rhs, std::span<const cl_event> wait_for,
                       cl_event* done) {
  const bool is_constant = plan_.problem.rhs_constant;
  if (is_constant && (rhs == nullptr || operands.b != nullptr)) {
    throw InputError("the problem is rhs_constant, so `enqueue` takes weights from `pack` in place of b");
  }
  if (!is_constant && rhs != nullptr) throw InputError("the problem is not rhs_constant, so `enqueue` takes b itself");
  const PackedRhs& packed = rhs != nullptr ? *rhs : own_rhs_;
  is_constant ? require_accepted(packed) : check_.check_b(operands.b);
  if (is_constant) operands.b = packed.in_place();
  check_.check_the_rest(operands);

  const auto runs = [&](const Launch& each) { return !is_constant || !each.reusable; };
  auto left = std::ranges::count_if(plan_.launches, runs);
  const std::lock_guard lock(mutex_);
  if (operands.alpha == 0 && plan_.without_product) {
    return enqueue_step(*plan_.without_product, steps_.back(), operands, packed, wait_for, done);
  }
  if (is_constant && packed.queue() != queue_() &&
      packed.ready.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE) {
    check_status(clEnqueueBarrierWithWaitList(queue_(), 1, &packed.ready(), nullptr), "clEnqueueBarrierWithWaitList");
  }
  for (std::size_t step = 0; step < plan_.launches.size(); ++step) {
    if (!runs(plan_.launches[step])) continue;
    enqueue_step(plan_.launches[step], steps_[step], operands, packed, std::exchange(wait_for, {}),
                 --left == 0 ? done : nullptr);
  }
}

}  // namespace gemmsmith
