#include "kernels/launch_plan.hpp"

#include <algorithm>

#include "core/epilogue.hpp"
#include "core/expression_text.hpp"
#include "core/variables.hpp"
#include "kernels/catalog.hpp"
#include "kernels/footprint.hpp"
#include "kernels/packing.hpp"
#include "kernels/rhs_copy.hpp"
#include "kernels/work_group.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

std::int64_t size_of(const Expression& expression, const Scope& scope) {
  const std::int64_t size = value_of(expression, scope);
  if (size < 1) throw Unsupported("the size {} is {}", expression.text(), size);
  return size;
}

void check_layout(const Family& family, const Problem& problem, const Layout& layout) {
  const Layout dense = Layout::dense(problem);
  for (const auto& [name, given, least] :
       {std::tuple('A', layout.a, dense.a), std::tuple('B', layout.b, dense.b), std::tuple('C', layout.c, dense.c)}) {
    if (given.offset < 0 || given.stride < 0) throw InputError("{} has a negative offset or stride", name);
    if (given.ld < least.ld) throw InputError("{} needs a leading dimension of at least {}", name, least.ld);
    if (given.ld > INT32_MAX) throw Unsupported("the leading dimension of {} does not fit an int", name);
  }
  if (const std::int64_t block = info(problem.dtype).b.block_size;
      layout.b.offset % block != 0 || layout.b.ld % block != 0 || layout.b.stride % block != 0) {
    throw InputError("B is in blocks, so its offset, leading dimension and stride must be multiples of {}", block);
  }
  if (Footprint(layout.c, problem.b, {problem.m, problem.n}).has_overlapping_batches()) {
    throw InputError("batches cannot share elements of C, as they would with a stride of {}", layout.c.stride);
  }
  if (!family.library.empty()) return;

  // A kernel that is never told about a part of the layout assumes the dense one.
  const Scope assumed = layout_scope(problem, dense);
  for (const auto& [name, value] : layout_scope(problem, layout)) {
    const bool matters = name != "rhs_batches" && (problem.b > 1 || !name.ends_with("_stride"));
    if (matters && value != assumed.at(name) && !family.passed_names.contains(name)) {
      throw Unsupported("{} does not take {}", family.name, name);
    }
  }
}

/// The options for a newer language than OpenCL C 1.2, if the family wants one and the device has it.
std::optional<std::string> newer_language(const Kernel& kernel) {
  const Device& device = kernel.device();
  // On NVIDIA, the kernels reach newer instructions through PTX, and have been verified and timed as 1.2 only.
  if (!kernel.family().newest_opencl_c || device.opencl_c < 200 || device.nvidia_sm > 0) return std::nullopt;
  // Every launch is of whole work-groups, which a compiler may no longer assume from 2.0 on.
  return fmt::format("-cl-std=CL{}.{} -cl-uniform-work-group-size", device.opencl_c / 100, device.opencl_c / 10 % 10);
}

std::string build_options(const Stage& stage, const Kernel& kernel, const Scope& scope) {
  std::string options = fmt::format(" -DDTYPE_{} -DNVIDIA_SM={}", upper_case(std::string(name_of(kernel.dtype()))),
                                    scope.at("nvidia_sm"));
  if (has_block_weights(kernel.dtype())) {
    options += upper_case(
        fmt::format(" -DBLOCKS_{} -DBLOCKS_WITH_F{}", name_of_blocks(kernel.dtype()), info(kernel.dtype()).a.bits));
  }
  if (kernel.device().is_cpu()) options += " -w";  // PoCL counts its warnings on the application's standard error
  // Some compilers define the macro of every extension that they know, so the device's own list has to say.
  for (const std::string& extension : kernel.device().extensions) {
    if (is_identifier(extension) && extension.find("_integer_dot_product") != std::string::npos) {
      options += " -DHAS_" + extension;
    }
  }
  return options + stage.options;
}

/// A number is an option of the build. Text stands before the source, where it may have spaces and parameters.
void add_defines(const Stage& stage, const Scope& scope, std::string& options, std::string& source) {
  for (const Define& define : stage.defines) {
    if (value_of(define.when, scope) == 0) continue;
    std::string text = define.text.front();
    for (std::size_t i = 0; i < define.values.size(); ++i) {
      text += fmt::format("{}{}", value_of(define.values[i], scope), define.text[i + 1]);
    }
    if (define.is_number() && is_identifier(define.name)) {
      options += fmt::format(" -D{}={}", define.name, text);
    } else {
      source += fmt::format("#define {} {}\n", define.name, text);
    }
  }
}

std::string epilogue_options(const Stage& stage, const Problem& problem) {
  if (!stage.fuses_epilogue_of(problem) || !has_epilogue(problem)) return "";
  return fmt::format(" -DHAS_EPILOGUE=1 -DHAS_BIAS={:d} -DACTIVATION_{} -DHAS_RESIDUAL={:d} -DHAS_GATE={:d}",
                     problem.bias, upper_case(std::string(name_of(problem.activation))), problem.residual,
                     problem.gate);
}

ProgramSpec plan_program(const Stage& stage, const Kernel& kernel, const Problem& problem, const Scope& scope) {
  std::string options = build_options(stage, kernel, scope);
  std::string source;
  add_defines(stage, scope, options, source);
  options += epilogue_options(stage, problem);
  source += stage.source;
  if (stage.options.find("-cl-std=") != std::string::npos) return {source, options.substr(1)};
  const std::string for_1_2 = "-cl-std=CL1.2" + options;
  const std::optional<std::string> newer = newer_language(kernel);
  if (!newer) return {source, for_1_2};
  return {.source = source, .options = *newer + options, .fallback_options = for_1_2};
}

bool exists_in(const Problem& problem, const Stage& stage, const Argument& argument) {
  const auto* operand = std::get_if<Operand>(&argument);
  if (operand == nullptr) return true;
  switch (*operand) {
    case Operand::a:
    case Operand::b:
    case Operand::c: return true;
    case Operand::alpha:
    case Operand::beta: return !is_quantized(problem.dtype);
    case Operand::bias:
    case Operand::requantization:
    case Operand::zero_points: return is_quantized(problem.dtype);
    case Operand::gate: return problem.gate;
    case Operand::shifts: return problem.gate || problem.residual;
    case Operand::float_bias:
    case Operand::residual:
    case Operand::channel_scales:
    case Operand::scale_and_bounds: break;
  }
  return has_epilogue(problem) && stage.fuses_epilogue_of(problem);
}

PlannedArgument plan_argument(const Argument& argument, const Scope& scope) {
  if (const auto* operand = std::get_if<Operand>(&argument)) return *operand;
  if (const auto* temporary = std::get_if<TemporaryIndex>(&argument)) return *temporary;
  if (const auto* real = std::get_if<float>(&argument)) return *real;
  const auto* numbers = std::get_if<Numbers>(&argument);
  if (numbers == nullptr) return nullptr;
  PlannedNumbers planned{numbers->type, 0};
  for (const Expression& each : numbers->values) {
    const std::int64_t value = planned.values.at(planned.count++) =
        numbers->type == NumberType::local_bytes ? size_of(each, scope) : value_of(each, scope);
    if (numbers->type != NumberType::int64 && !std::in_range<std::int32_t>(value)) {
      throw Unsupported("{} does not fit an int", each.text());
    }
  }
  return planned;
}

/// Without an element of its own, an image has that of A.
ImageView planned_view(ImageView view, const Kernel& kernel) {
  const Encoding encoding = info(kernel.dtype()).a.encoding;
  if (kernel.device().image_max_width == 0) throw Unsupported("the device has no images");
  if (!view.element.empty()) return view;
  if (encoding != Encoding::float32 && encoding != Encoding::float16) {
    throw Unsupported("an image1d in {} needs an \"element\"", name_of(kernel.dtype()));
  }
  return {view.channels, encoding == Encoding::float32 ? "float" : "half"};
}

Format format_of(const Temporary& temporary, bool is_for_rhs, bool is_image, const DataTypeInfo& type) {
  if (temporary.element_bytes > 0) return {.encoding = Encoding::uint8, .bits = 8 * temporary.element_bytes};
  if (temporary.holds_sums) return type.accumulator;
  const Format& operand = is_for_rhs ? type.b : type.a;
  return is_image && operand.encoding == Encoding::bfloat16 ? kFloat32 : operand;  // images have no such channels
}

PlannedTemporary plan_temporary(const Temporary& temporary, bool is_for_rhs, const Kernel& kernel, const Scope& scope) {
  const Device& device = kernel.device();
  if (temporary.width.evaluate(scope) == 0) return {};
  const std::int64_t width = size_of(temporary.width, scope);
  const std::int64_t height = size_of(temporary.height, scope);
  const bool is_image = temporary.is_image.holds(scope);
  const Format format = format_of(temporary, is_for_rhs, is_image, info(kernel.dtype()));
  if (width > format.elements_in(device.max_allocation) / height) {
    throw Unsupported("{} is larger than the device can allocate", temporary.name);
  }
  const std::int64_t bytes = format.bytes_for(width * height);
  if (!is_image) {
    return {.name = temporary.name,
            .bytes = bytes,
            .is_zeroed = temporary.is_zeroed,
            .format = format,
            .definition = &temporary};
  }
  if (format.rounding == 0 || temporary.holds_sums || width % 4 != 0) {
    throw Unsupported("the image {} must hold whole RGBA pixels of float or half elements", temporary.name);
  }
  if (width / 4 > device.image_max_width || height > device.image_max_height) {
    throw Unsupported("the image {} is larger than the device allows", temporary.name);
  }
  return {.name = temporary.name,
          .bytes = bytes,
          .is_image = true,
          .pixels_wide = width / 4,
          .pixels_high = height,
          .format = format,
          .definition = &temporary};
}

Launch plan_launch(const Stage& stage, const Kernel& kernel, const Problem& problem, const Scope& scope) {
  const Extent grid{size_of(stage.global[0], scope), size_of(stage.global[1], scope), size_of(stage.global[2], scope)};
  const Extent wanted = stage.local ? kernel.recommended_work_group(stage) : compute_work_group(grid);
  const Device& device = kernel.device();
  Launch launch{.kernel = stage.kernel,
                .program = plan_program(stage, kernel, problem, scope),
                .arguments = {},
                .grid = grid,
                .work_group = shrink_work_group(wanted, device.max_work_item_sizes, device.max_work_group_size),
                .work_group_is_fixed = stage.local_is_fixed.holds(scope),
                .reusable = stage.reusable,
                .stage = &stage};
  if (device.nvidia_sm > 0) {
    launch.program.ptx_target = stage.ptx_target;
    launch.program.max_registers = value_of(stage.max_registers, scope);
  }
  for (std::size_t place = 0; place < stage.arguments.size(); ++place) {
    if (!exists_in(problem, stage, stage.arguments[place])) continue;
    if (stage.images.contains(place)) {
      launch.images[launch.arguments.size()] = planned_view(stage.images.at(place), kernel);
    }
    launch.arguments.push_back(plan_argument(stage.arguments[place], scope));
  }
  return launch;
}

Scope scope_of(const Kernel& kernel, const Problem& problem, const Layout& layout) {
  Scope scope = kernel.scope();
  scope.merge(problem_scope(problem));
  scope.merge(layout_scope(problem, layout));
  return scope;
}

/// Plans the launches of `helper_stages` that go with a kernel's own.
class Helpers {
 public:
  Helpers(const Kernel& kernel, const LaunchPlan& plan, std::int64_t plain_ld)
      : kernel_(helper_stages(), helper_stages().complete({{"plain_ld", plain_ld}}), kernel.device(), kernel.dtype()),
        problem_(plan.problem),
        scope_(scope_of(kernel_, plan.problem, plan.layout)) {}

  [[nodiscard]] Launch launch(const std::string& name) const {
    Launch planned =
        plan_launch(*std::ranges::find(helper_stages().stages, name, &Stage::kernel), kernel_, problem_, scope_);
    planned.is_helper = true;
    return planned;
  }

  /// Adds a launch that makes a plain copy of B. That is the first temporary, so that all families can share it.
  void add_plain_rhs(LaunchPlan& plan) const {
    plan.temporaries.push_back(plan_temporary(helper_stages().temporaries.front(), true, kernel_, scope_));
    plan.temporaries.back().is_for_rhs = true;
    plan.launches.push_back(launch("copy_matrix"));
  }

 private:
  Kernel kernel_;
  Problem problem_;
  Scope scope_;
};

/// With a `plain_ld`, they read the plan's first temporary in place of B.
void add_own_launches(const Kernel& kernel, std::optional<std::int64_t> plain_ld, LaunchPlan& plan) {
  const std::size_t first_own = plan.temporaries.size();
  plan.temporaries.resize(first_own + kernel.family().temporaries.size());
  Problem problem = plan.problem;
  Layout layout = plan.layout;
  layout.b = plan.copied_rhs.value_or(layout.b);
  if (plain_ld) {
    problem.trans_b = false;
    layout.b = {0, *plain_ld, layout.b.stride == 0 ? 0 : problem.k * *plain_ld};
  }
  Scope& scope = plan.scope = scope_of(kernel, problem, layout);
  scope.emplace("plain_ld", plain_ld.value_or(0));  // for whoever resizes the plan
  for (const Stage* stage : kernel.stages()) {
    if (value_of(stage->when, scope) == 0) continue;
    for (PlannedArgument& argument :
         plan.launches.emplace_back(plan_launch(*stage, kernel, problem, scope)).arguments) {
      if (auto* used = std::get_if<TemporaryIndex>(&argument)) {
        const Temporary& temporary = kernel.family().temporaries[used->index];
        used->index += first_own;
        PlannedTemporary& planned = plan.temporaries[used->index];
        if (planned.bytes == 0) planned = plan_temporary(temporary, stage->reusable, kernel, scope);
        planned.is_for_rhs = planned.is_for_rhs || stage->reusable;
        if (planned.bytes == 0 && temporary.copy_of) argument = *temporary.copy_of;
      }
      const auto* operand = std::get_if<Operand>(&argument);
      if (plain_ld && operand != nullptr && *operand == Operand::b) argument = TemporaryIndex{0};
    }
  }
}

/// The family's own packing, with all else that decides the form of B: its sizes, its layout, and our copies of it.
std::string packing_in(const LaunchPlan& plan, const Kernel& kernel) {
  const Problem& problem = plan.problem;
  const MatrixLayout& b = plan.layout.b;
  const bool has_plain_copy = !plan.launches.empty() && plan.launches.front().is_helper;
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", name_of(problem.dtype), problem.n, problem.k, problem.b,
                     problem.trans_b, b.offset, b.ld, b.stride, plan.reads_plain_rhs(), plan.copied_rhs.has_value(),
                     has_plain_copy ? plan.scope.at("ldb") : 0, packing_of(kernel, plan.scope));
}

}  // namespace

Extent Launch::whole_grid() const {
  Extent whole{};
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    whole[axis] = ((grid[axis] - 1) / work_group[axis] + 1) * work_group[axis];
  }
  return whole;
}

std::string Launch::key() const {
  return fmt::format("{} {} {} {} {}", kernel, digest(program.source), program.options, program.max_registers,
                     fmt::join(work_group, "x"));
}

bool Launch::takes(Operand operand) const {
  return std::ranges::any_of(arguments, [&](const PlannedArgument& argument) {
    return std::holds_alternative<Operand>(argument) && std::get<Operand>(argument) == operand;
  });
}

bool LaunchPlan::reads_plain_rhs() const {
  return std::ranges::any_of(launches, [](const Launch& each) { return !each.reusable && each.takes(Operand::b); });
}

bool LaunchPlan::takes(Operand operand) const {
  return std::ranges::any_of(launches, [&](const Launch& each) { return !each.is_helper && each.takes(operand); });
}

std::int64_t value_of(const Expression& expression, const Scope& scope) {
  const auto value = expression.evaluate(scope);
  if (!value) throw Unsupported("{} overflows or divides by zero", expression.text());
  return *value;
}

MemoryNeed memory_need(const LaunchPlan& plan) {
  const Problem& problem = plan.problem;
  MemoryNeed need;
  for (const PlannedTemporary& temporary : plan.temporaries) {
    need.temporaries += temporary.bytes;
    if (plan.is_packed_once(temporary)) need.packed_rhs += temporary.bytes;
  }
  if (need.packed_rhs == 0 || plan.reads_plain_rhs()) {
    need.plain_rhs = info(problem.dtype).b.bytes_for(Layout::dense(problem).b.stride * problem.b);
  }
  return need;
}

LaunchPlan make_plan(const Kernel& kernel, const Problem& problem, const std::optional<Layout>& given,
                     WeightStorage storage) {
  const Family& family = kernel.family();
  if (const auto reason = kernel.unsupported_reason()) throw Unsupported("{}", *reason);
  if (family.is_external) throw Unsupported("{} is external, so only its own program can run it", family.name);
  check_problem(problem);
  if (has_impossible_epilogue(problem)) {
    throw Unsupported("{} has an activation, a gate or a residual only with float_output", name_of(problem.dtype));
  }
  const Layout layout = given.value_or(Layout::dense(problem));
  check_layout(family, problem, layout);
  const Scope scope = scope_of(kernel, problem, layout);
  for (const Rule& rule : family.rules) {
    if (!rule.in_any_layout.value_or(rule.condition).holds(scope)) throw Unsupported("needs {}", rule.text);
  }

  LaunchPlan plan{problem, layout, {}, {}};
  const std::optional<std::int64_t> plain_ld = plain_copy_ld(kernel, problem, layout.b, storage);
  const Helpers helpers(kernel, plan, plain_ld.value_or(0));
  if (plain_ld) helpers.add_plain_rhs(plan);
  add_own_launches(kernel, plain_ld, plan);
  if (storage == WeightStorage::copied && problem.rhs_constant && plan.reads_plain_rhs()) {
    plan = {.problem = problem,
            .layout = layout,
            .temporaries = {},
            .launches = {},
            .copied_rhs = compact_b(problem, layout.b)};
    add_own_launches(kernel, std::nullopt, plan);
  }
  plan.takes_any_offsets = family.takes_any_offsets;
  plan.packing = packing_in(plan, kernel);
  if (family.library.empty() && std::ranges::all_of(plan.launches, &Launch::reusable)) {
    throw Unsupported("no stage multiplies this problem");
  }
  const auto fuses = [&](const Stage& stage) { return stage.fuses_epilogue_of(problem); };
  if (has_epilogue(problem) && std::ranges::none_of(family.stages, fuses)) {
    plan.launches.push_back(helpers.launch("apply_epilogue"));
  }
  if (family.library.empty() && !is_quantized(problem.dtype)) plan.without_product = helpers.launch("without_product");
  return plan;
}

}  // namespace gemmsmith
