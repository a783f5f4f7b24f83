#include "kernels/runtime/executor.hpp"

#include <algorithm>

#include "kernels/spec/work_group.hpp"

namespace gemmsmith {
namespace {

cl::Memory allocate(const PlannedTemporary& temporary, DataType dtype, const cl::Context& context) {
  if (temporary.bytes == 0) return {};
  if (!temporary.is_image) return cl::Buffer(context, CL_MEM_READ_WRITE, to_size(temporary.bytes));
  const cl::ImageFormat format(CL_RGBA, dtype == DataType::f32 ? CL_FLOAT : CL_HALF_FLOAT);
  return cl::Image2D(context, CL_MEM_READ_WRITE, format, to_size(temporary.pixels_wide),
                     to_size(temporary.pixels_high));
}

void set_operand(cl::Kernel& kernel, cl_uint index, Operand operand, const Operands& operands) {
  switch (operand) {
    case Operand::a: kernel.setArg(index, operands.a); break;
    case Operand::b: kernel.setArg(index, operands.b); break;
    case Operand::c: kernel.setArg(index, operands.c); break;
    case Operand::bias: kernel.setArg(index, operands.bias); break;
    case Operand::requantization: kernel.setArg(index, operands.requantization); break;
    case Operand::alpha: kernel.setArg(index, operands.alpha); break;
    case Operand::beta: kernel.setArg(index, operands.beta); break;
    case Operand::a_zero: kernel.setArg(index, operands.a_zero); break;
    case Operand::b_zero: kernel.setArg(index, operands.b_zero); break;
    case Operand::c_zero: kernel.setArg(index, operands.c_zero); break;
  }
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

}  // namespace

Executor::Executor(Plan plan, ProgramCache& programs) : plan_(std::move(plan)) {
  for (const Launch& launch : plan_.launches) steps_.push_back(make_step(launch, programs));
  for (const PlannedTemporary& temporary : plan_.temporaries) {
    temporaries_.push_back(allocate(temporary, plan_.problem.dtype, programs.context()));
  }
}

Executor::Step Executor::make_step(const Launch& launch, ProgramCache& programs) {
  const cl::Device& device = programs.device();
  const cl::Kernel kernel = find_kernel(launch, programs);
  if (kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device) > device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()) {
    throw Unsupported("{} needs more local memory than the device has", launch.kernel);
  }
  const auto limit = static_cast<std::int64_t>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
  const Extent local = shrink_work_group(launch.work_group, launch.work_group, limit);
  if (launch.work_group_is_fixed && local != launch.work_group) {
    throw Unsupported("as compiled, {} allows only {} items in a work-group", launch.kernel, limit);
  }
  const auto global = [&](std::size_t axis) {
    return to_size(((launch.grid[axis] - 1) / local[axis] + 1) * local[axis]);
  };
  return {kernel,
          {global(0), global(1), global(2)},
          {to_size(local[0]), to_size(local[1]), to_size(local[2])},
          launch.reusable};
}

void Executor::require_taken(Operand operand, bool is_used, std::string_view name) const {
  if (!is_used) return;
  for (const Launch& launch : plan_.launches) {
    for (const PlannedArgument& argument : launch.arguments) {
      if (const auto* taken = std::get_if<Operand>(&argument); taken != nullptr && *taken == operand) return;
    }
  }
  throw Unsupported("the kernels do not take {}", name);
}

void Executor::bind(const Operands& operands) {
  const DataType dtype = plan_.problem.dtype;
  if (is_quantized(dtype) && (operands.alpha != 1 || operands.beta != 0)) {
    throw Unsupported("quantized types have no alpha or beta");
  }
  if (!has_b_zero(dtype) && operands.b_zero != 0) throw Unsupported("{} has no zero point for B", name_of(dtype));
  require_taken(Operand::alpha, operands.alpha != 1, "alpha");
  require_taken(Operand::beta, operands.beta != 0, "beta");
  require_taken(Operand::bias, operands.bias() != nullptr, "bias");
  require_taken(Operand::requantization, operands.requantization() != nullptr, "requantization");
  require_taken(Operand::a_zero, operands.a_zero != 0, "a_zero");
  require_taken(Operand::b_zero, operands.b_zero != 0, "b_zero");
  require_taken(Operand::c_zero, operands.c_zero != 0, "c_zero");

  operands_ = operands;
  for (std::size_t step = 0; step < steps_.size(); ++step) {
    cl::Kernel& kernel = steps_[step].kernel;
    cl_uint index = 0;
    for (const PlannedArgument& argument : plan_.launches[step].arguments) {
      if (const auto* operand = std::get_if<Operand>(&argument)) set_operand(kernel, index, *operand, operands_);
      if (const auto* temporary = std::get_if<TemporaryIndex>(&argument)) {
        kernel.setArg(index, temporaries_[temporary->index]);
      }
      if (const auto* value = std::get_if<std::int32_t>(&argument)) kernel.setArg(index, *value);
      if (const auto* value = std::get_if<std::int64_t>(&argument)) kernel.setArg(index, *value);
      ++index;
    }
  }
}

bool Executor::packs_rhs() const {
  return std::any_of(steps_.begin(), steps_.end(), [](const Step& step) { return step.reusable; });
}

void Executor::pack_rhs(const cl::CommandQueue& queue) const {
  for (const Step& step : steps_) {
    if (step.reusable) queue.enqueueNDRangeKernel(step.kernel, cl::NullRange, step.global, step.local);
  }
}

void Executor::enqueue(const cl::CommandQueue& queue) const {
  for (const Step& step : steps_) {
    if (step.reusable && plan_.problem.rhs_constant) continue;
    queue.enqueueNDRangeKernel(step.kernel, cl::NullRange, step.global, step.local);
  }
}

}  // namespace gemmsmith
