#include "runtime/executor.hpp"

#include <algorithm>
#include <bit>

#include "kernels/work_group.hpp"
#include "runtime/ptx.hpp"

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
                 const Problem& problem, const auto& set_buffer) {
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
    case Operand::gate: set_buffer(operands.gate); break;
    case Operand::shifts: {
      const auto shift = [&](bool is_used, std::int64_t offset) { return is_used ? offset - operands.offsets.c : 0; };
      return set_argument(
          kernel, index,
          cl_long2{{shift(problem.residual, operands.offsets.residual), shift(problem.gate, operands.offsets.gate)}});
    }
    case Operand::channel_scales: set_buffer(operands.channel_scales); break;
    case Operand::scale_and_bounds:
      set_argument(kernel, index, cl_float3{{operands.alpha, operands.clamp_low, operands.clamp_high}});
      break;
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

void set_number(cl::Kernel& kernel, const Launch& launch, std::size_t place) {
  const auto index = static_cast<cl_uint>(place);
  const PlannedArgument& argument = launch.arguments[place];
  if (const auto* real = std::get_if<float>(&argument)) set_argument(kernel, index, *real);
  if (std::holds_alternative<std::nullptr_t>(argument)) set_argument(kernel, index, sizeof(cl_mem), nullptr);
  const auto* numbers = std::get_if<PlannedNumbers>(&argument);
  if (numbers == nullptr) return;
  const std::size_t slots = std::bit_ceil(numbers->count);  // a vector of three is as large as one of four
  std::array<cl_int, 4> narrow{};
  std::ranges::transform(numbers->values, narrow.begin(),
                         [](std::int64_t value) { return static_cast<cl_int>(value); });
  switch (numbers->type) {
    case NumberType::int32: return set_argument(kernel, index, slots * sizeof(cl_int), narrow.data());
    case NumberType::int64: return set_argument(kernel, index, slots * sizeof(cl_long), numbers->values.data());
    case NumberType::local_bytes: return set_argument(kernel, index, to_size(numbers->values[0]), nullptr);
  }
}

/// It shares the buffer's memory. It is made for each launch, since keeping it would keep the caller's buffer alive.
cl::Image1DBuffer image_of(const cl::Buffer& buffer, const ImageView& view, const cl::CommandQueue& queue) {
  // In the order of kImageElements, with their sizes.
  constexpr std::array<std::pair<cl_channel_type, std::size_t>, kImageElements.size()> kChannelTypes{
      {{CL_FLOAT, 4},
       {CL_HALF_FLOAT, 2},
       {CL_SIGNED_INT32, 4},
       {CL_UNSIGNED_INT32, 4},
       {CL_SIGNED_INT16, 2},
       {CL_UNSIGNED_INT16, 2},
       {CL_SIGNED_INT8, 1},
       {CL_UNSIGNED_INT8, 1}}};
  const auto [type, bytes] =
      kChannelTypes.at(to_size(std::ranges::find(kImageElements, view.element) - kImageElements.begin()));
  const std::size_t pixels = buffer.getInfo<CL_MEM_SIZE>() / (bytes * to_size(view.channels));
  if (pixels == 0 || pixels > queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_IMAGE_MAX_BUFFER_SIZE>()) {
    throw Unsupported("the device has no image1d_buffer of {} pixels", pixels);
  }
  const cl::ImageFormat format(view.channels == 1 ? CL_R : view.channels == 2 ? CL_RG : CL_RGBA, type);
  return {queue.getInfo<CL_QUEUE_CONTEXT>(), 0, format, pixels, buffer};
}

/// A launch should keep its images alive, but under PoCL it keeps only their buffers.
void keep_until_done(std::vector<cl::Image1DBuffer> images, const cl::CommandQueue& queue) {
  using Images = std::vector<cl::Image1DBuffer>;
  cl::Event done;
  queue.enqueueMarkerWithWaitList(nullptr, &done);
  done.setCallback(
      CL_COMPLETE, [](cl_event /*event*/, cl_int /*status*/, void* kept) { delete static_cast<Images*>(kept); },
      new Images(std::move(images)));
}

cl::CommandQueue checked_queue(cl::CommandQueue queue, const ProgramCache& programs) {
  check_queue(queue, programs);
  return queue;
}

cl::NDRange whole_work_groups(const Extent& grid, const cl::NDRange& local) {
  const auto global = [&](std::size_t axis) { return ((to_size(grid[axis]) - 1) / local[axis] + 1) * local[axis]; };
  return {global(0), global(1), global(2)};
}

}  // namespace

bool is_in_order(cl_command_queue queue) {
  cl_command_queue_properties properties = 0;
  check_status(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr),
               "clGetCommandQueueInfo");
  return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

void require_in_order(cl_command_queue queue) {
  if (!is_in_order(queue)) throw InputError("the queue must be in order");
}

void check_queue(const cl::CommandQueue& queue, const ProgramCache& programs) {
  if (queue.getInfo<CL_QUEUE_CONTEXT>()() != programs.context()() ||
      queue.getInfo<CL_QUEUE_DEVICE>()() != programs.device()()) {
    throw InputError("the queue belongs to another context or device");
  }
}

Executor::Executor(LaunchPlan plan, ProgramCache& programs, cl::CommandQueue queue, Scratch scratch)
    : plan_(std::move(plan)),
      queue_(checked_queue(std::move(queue), programs)),
      is_in_order_(is_in_order(queue_())),
      check_(plan_),
      mover_(plan_),
      rhs_form_(fmt::format("{} {}", fmt::ptr(programs.context()()), plan_.packing)),
      temporaries_(plan_, queue_, scratch) {
  for (std::size_t index = 0; index < plan_.launch_count(); ++index) {
    steps_.push_back(make_step(plan_.launch(index), programs));
    std::exchange(plan_.launch(index).program, {});  // a model's layers would otherwise hold many copies of each source
  }
}

Executor::Step Executor::make_step(const Launch& launch, ProgramCache& programs) {
  const cl::Device& device = programs.device();
  cl::Kernel kernel = find_kernel(launch, programs);
  for (std::size_t place = 0; place < launch.arguments.size(); ++place) set_number(kernel, launch, place);
  // NVIDIA reports 48 KB and 256 items whatever a build allows. Where the manifest sets the target or the registers,
  // its rules and the assembler know better.
  const bool exceeds_reports = needs_ptx_edit(launch.program) && launch.work_group_is_fixed;
  if (!exceeds_reports &&
      kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device) > device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()) {
    throw Unsupported("{} needs more local memory than the device has", launch.kernel);
  }
  const auto limit = static_cast<std::int64_t>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device));
  const Extent local =
      exceeds_reports ? launch.work_group : shrink_work_group(launch.work_group, launch.work_group, limit);
  if (launch.work_group_is_fixed && local != launch.work_group) {
    throw Unsupported("as compiled, {} allows only {} items in a work-group", launch.kernel, limit);
  }
  const cl::NDRange work_group(to_size(local[0]), to_size(local[1]), to_size(local[2]));
  return {kernel, whole_work_groups(launch.grid, work_group), work_group};
}

void Executor::resize(const Problem& problem, const Layout& layout, std::span<const PlanResizer::Number> numbers,
                      std::span<const std::int64_t> values) {
  if (problem == plan_.problem && layout == plan_.layout) return;
  const bool has_other_sizes = std::exchange(plan_.problem, problem) != problem;
  plan_.layout = layout;
  set_numbers(numbers, values);
  check_.resize(plan_);
  if (has_other_sizes) temporaries_.clear_for_other_sizes();
}

void Executor::set_numbers(std::span<const PlanResizer::Number> numbers, std::span<const std::int64_t> values) {
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    const PlanResizer::Number& number = numbers[index];
    if (!number.set(plan_, values[index])) continue;
    const Launch& launch = plan_.launch(number.launch);
    Step& step = steps_[number.launch];
    if (number.argument) {
      set_number(step.kernel, launch, *number.argument);
    } else {
      step.global = whole_work_groups(launch.grid, step.local);
    }
  }
}

std::size_t Executor::private_bytes() const {
  const cl::Device device = queue_.getInfo<CL_QUEUE_DEVICE>();
  cl_ulong most = 0;
  for (std::size_t step = 0; step < plan_.launches.size(); ++step) {
    if (!plan_.runs_in_each_call(plan_.launches[step])) continue;
    most = std::max(most, steps_[step].kernel.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device));
  }
  return static_cast<std::size_t>(most);
}

void Executor::use_scratch(const cl::Buffer& buffer) {
  if (scratch_bytes() == 0) return;
  temporaries_.use_scratch(buffer);
  check_.keep_clear_of(buffer(), scratch_bytes());
}

PackedRhs Executor::allocate_rhs() const {
  PackedRhs rhs{rhs_form_, allocate_packed_rhs(plan_, queue_)};
  if (!plan_.copied_rhs) return rhs;
  const Problem& problem = plan_.problem;
  const std::int64_t elements = Footprint(*plan_.copied_rhs, problem.b, stored_b(problem)).end();
  rhs.plain = cl::Buffer(queue_.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE,
                         to_size(info(problem.dtype).b.bytes_for(elements)));
  return rhs;
}

void Executor::copy_rhs(cl_mem b, const cl::Buffer& copy) const {
  const auto bytes = [&](std::int64_t elements) { return to_size(info(plan_.problem.dtype).b.bytes_for(elements)); };
  const cl::Buffer source(b, true);
  const MatrixLayout& from = plan_.layout.b;
  const MatrixLayout& to = plan_.copied_rhs.value();
  const std::int64_t batches = from.stride == 0 ? 1 : plan_.problem.b;
  const auto [rows, columns] = stored_b(plan_.problem);
  const auto copy_run = [&](std::int64_t batch, std::int64_t row, std::int64_t elements) {
    queue_.enqueueCopyBuffer(source, copy, bytes(from.offset + batch * from.stride + row * from.ld),
                             bytes(batch * to.stride + row * to.ld), bytes(elements));
  };
  const std::int64_t matrix = (rows - 1) * to.ld + columns;
  if (from.ld == to.ld && from.stride == to.stride) return copy_run(0, 0, (batches - 1) * to.stride + matrix);
  // NVIDIA's driver refuses some rectangular copies that OpenCL allows, so wide gaps are left out row by row.
  for (std::int64_t batch = 0; batch < batches; ++batch) {
    if (from.ld == to.ld) copy_run(batch, 0, matrix);
    for (std::int64_t row = 0; from.ld != to.ld && row < rows; ++row) copy_run(batch, row, columns);
  }
}

void Executor::require_accepted(const PackedRhs& rhs) const {
  if (!accepts(rhs)) throw InputError("the weights were packed for another configuration or another form of B");
}

void Executor::enqueue_step(const Launch& launch, Step& step, const runtime::Operands& operands, const PackedRhs* rhs,
                            std::span<const cl_event> wait_for, cl_event* done) {
  auto& [kernel, global, local] = step;
  const std::vector<PlannedArgument>& arguments = launch.arguments;
  std::vector<cl::Image1DBuffer> images;
  for (cl_uint index = 0; index < arguments.size(); ++index) {
    const auto set_memory = [&](cl_mem memory) {
      if (const auto view = launch.images.find(index); view != launch.images.end()) {
        memory = images.emplace_back(image_of(cl::Buffer(memory, true), view->second, queue_))();
      }
      set_argument(kernel, index, sizeof(cl_mem), &memory);
    };
    if (const auto* operand = std::get_if<Operand>(&arguments[index])) {
      set_operand(kernel, index, *operand, operands, plan_.problem, set_memory);
    }
    if (const auto* temporary = std::get_if<TemporaryIndex>(&arguments[index])) {
      const bool is_of_rhs = plan_.is_packed_once(plan_.temporaries[temporary->index]);
      set_memory(is_of_rhs ? rhs->temporaries[temporary->index]() : temporaries_[temporary->index]());
    }
  }
  check_status(
      clEnqueueNDRangeKernel(queue_(), kernel(), 3, nullptr, global.get(), local.get(),
                             static_cast<cl_uint>(wait_for.size()), wait_for.empty() ? nullptr : wait_for.data(), done),
      "clEnqueueNDRangeKernel");
  if (!images.empty()) keep_until_done(std::move(images), queue_);
}

void Executor::pack(runtime::Operands operands, PackedRhs& rhs) {
  if (!plan_.problem.rhs_constant) throw InputError("the problem is not rhs_constant, so `enqueue` takes b itself");
  require_accepted(rhs);
  check_.check_b(operands.b, operands.offsets.b);
  const std::lock_guard lock(mutex_);
  rhs.is_borrowed = plan_.reads_plain_rhs() && !plan_.copied_rhs;
  if (rhs.is_borrowed) rhs.plain = cl::Buffer(operands.b, true);
  if (plan_.copied_rhs) copy_rhs(std::exchange(operands.b, rhs.plain()), rhs.plain);
  for (std::size_t step = 0; step < plan_.launches.size(); ++step) {
    if (plan_.launches[step].reusable) enqueue_step(plan_.launches[step], steps_[step], operands, &rhs, {}, nullptr);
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
  is_constant ? require_accepted(*rhs) : check_.check_b(operands.b, operands.offsets.b);
  if (is_constant && rhs->is_borrowed) operands.b = rhs->plain();
  check_.check_the_rest(operands);
  if (is_constant) operands.b = rhs->plain();

  const std::lock_guard lock(mutex_);
  if (mover_.move_by(plan_, operands.offsets)) set_numbers(mover_.numbers(), mover_.values());
  if (operands.alpha == 0 && plan_.without_product) {
    return enqueue_step(*plan_.without_product, steps_.back(), operands, rhs, wait_for, done);
  }
  if (is_constant && rhs->queue() != queue_() &&
      rhs->ready.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() != CL_COMPLETE) {
    check_status(clEnqueueBarrierWithWaitList(queue_(), 1, &rhs->ready(), nullptr), "clEnqueueBarrierWithWaitList");
  }
  if (is_in_order_) return enqueue_launches(operands, rhs, wait_for, done);
  std::vector<cl_event> earlier(wait_for.begin(), wait_for.end());
  for (const cl::Event& event : temporaries_.clearings()) earlier.push_back(event());
  enqueue_launches(operands, rhs, earlier, done);
}

void Executor::enqueue_launches(const runtime::Operands& operands, const PackedRhs* rhs,
                                std::span<const cl_event> wait_for, cl_event* done) {
  const auto runs = [&](const Launch& each) { return plan_.runs_in_each_call(each); };
  auto left = std::ranges::count_if(plan_.launches, runs);
  cl::Event earlier;
  for (std::size_t step = 0; step < plan_.launches.size(); ++step) {
    if (!runs(plan_.launches[step])) continue;
    try {
      cl_event ended = nullptr;
      cl_event* const between = is_in_order_ ? nullptr : &ended;
      enqueue_step(plan_.launches[step], steps_[step], operands, rhs, wait_for, --left == 0 ? done : between);
      earlier = cl::Event(ended);
      wait_for = {&earlier(), ended != nullptr ? 1U : 0U};
    } catch (const cl::Error& error) {
      const auto writes_c = [](const Launch& launch) { return launch.takes(Operand::c); };
      const bool may_read_c = operands.beta != 0 || plan_.problem.gate || plan_.problem.residual;
      if (may_read_c && std::ranges::any_of(std::span(plan_.launches).first(step), writes_c)) throw;
      throw RefusedLaunch(error);
    }
  }
}

}  // namespace gemmsmith
