#include "codegen/launch.hpp"

#include <cfloat>
#include <nlohmann/json.hpp>

#include "core/epilogue.hpp"
#include "kernels/launch_plan.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

/// As OpenCL C calls it, if it does.
std::string_view element_name(Encoding encoding) {
  switch (encoding) {
    case Encoding::float32: return "float";
    case Encoding::float16: return "half";
    case Encoding::uint8: return "uchar";
    case Encoding::int8: return "char";
    case Encoding::int32: return "int";
    case Encoding::bfloat16: return "bfloat16";
    case Encoding::q4_0: return "q4_0";
    case Encoding::q5_0: return "q5_0";
    case Encoding::q8_0: return "q8_0";
    case Encoding::q4_k: return "q4_k";
    case Encoding::q6_k: return "q6_k";
  }
  return "";
}

Json operand_buffer(const char* name, const Format& format, std::int64_t batches, std::int64_t rows,
                    std::int64_t columns) {
  return {{"name", name},
          {"role", "operand"},
          {"element", element_name(format.encoding)},
          {"shape", {batches, rows, columns}},
          {"bytes", format.bytes_for(batches * rows * columns)}};
}

Json operand_buffers(const Problem& p) {
  const DataTypeInfo& type = info(p.dtype);
  const Format& c = has_epilogue(p) ? epilogue_format(p.dtype) : type.c;
  Json buffers = Json::array({operand_buffer("A", type.a, p.b, stored_a(p).rows, stored_a(p).columns),
                              operand_buffer("B", type.b, p.b, stored_b(p).rows, stored_b(p).columns),
                              operand_buffer("C", c, p.b, p.m, p.n)});
  if (has_epilogue(p)) {
    if (p.bias) buffers.push_back(operand_buffer("float_bias", c, 1, 1, p.n));
    if (p.gate) buffers.push_back(operand_buffer("gate", c, p.b, p.m, p.n));
    if (p.residual) buffers.push_back(operand_buffer("residual", c, p.b, p.m, p.n));
    if (is_per_channel(p.dtype)) buffers.push_back(operand_buffer("channel_scales", kFloat32, 1, 1, p.n));
  } else if (is_quantized(p.dtype)) {
    buffers.push_back(operand_buffer("bias", kInt32, 1, 1, p.n));
    if (is_per_channel(p.dtype)) buffers.push_back(operand_buffer("requantization", kInt32, 1, p.n, 2));
  }
  return buffers;
}

Json buffers_of(const LaunchPlan& plan) {
  Json buffers = operand_buffers(plan.problem);
  for (const PlannedTemporary& temporary : plan.temporaries) {
    if (temporary.bytes == 0) continue;
    buffers.push_back({{"name", temporary.name},
                       {"role", temporary.is_for_rhs ? "packed_rhs" : "scratch"},
                       {"bytes", temporary.bytes},
                       {"zeroed", temporary.is_zeroed}});
    if (!temporary.is_image) continue;
    buffers.back()["image"] = {{"width", temporary.pixels_wide},
                               {"height", temporary.pixels_high},
                               {"element", element_name(temporary.format.encoding)}};
  }
  return buffers;
}

/// What the caller chooses has a name, and the value that changes nothing.
Json operand_argument(Operand operand, const Problem& problem) {
  const auto buffer = [](const char* name) { return Json{{"type", "buffer"}, {"name", name}}; };
  const auto value = [](const char* type, const char* name, const Json& usual) {
    return Json{{"type", type}, {"name", name}, {"value", usual}};
  };
  switch (operand) {
    case Operand::a: return buffer("A");
    case Operand::b: return buffer("B");
    case Operand::c: return buffer("C");
    case Operand::bias: return buffer("bias");
    case Operand::alpha: return value("float", "alpha", 1.0);
    case Operand::beta: return value("float", "beta", 0.0);
    case Operand::zero_points: return value("int3", "zero_points", {0, 0, 0});
    case Operand::requantization:
      if (is_per_channel(problem.dtype)) return buffer("requantization");
      return value("int2", "requantization", problem.float_output ? Json{0, 0} : Json{1 << 30, -1});
    case Operand::float_bias: return buffer("float_bias");
    case Operand::residual: return buffer("residual");
    case Operand::gate: return buffer("gate");
    case Operand::shifts: return {{"type", "long2"}, {"value", {0, 0}}};
    case Operand::channel_scales: return buffer("channel_scales");
    case Operand::scale_and_bounds: return value("float3", "scale_and_bounds", {1.0, -FLT_MAX, FLT_MAX});
  }
  return {};
}

Json argument_to_json(const PlannedArgument& argument, const LaunchPlan& plan) {
  if (const auto* operand = std::get_if<Operand>(&argument)) return operand_argument(*operand, plan.problem);
  if (const auto* real = std::get_if<float>(&argument)) return {{"type", "float"}, {"value", *real}};
  if (std::holds_alternative<std::nullptr_t>(argument)) return {{"type", "null"}};
  if (const auto* numbers = std::get_if<PlannedNumbers>(&argument)) {
    const std::string type = std::array{"int", "long", "local"}.at(static_cast<std::size_t>(numbers->type));
    if (numbers->count == 1) return {{"type", type}, {"value", numbers->values[0]}};
    return {{"type", type + std::to_string(numbers->count)},
            {"value", std::span(numbers->values).first(numbers->count)}};
  }
  const PlannedTemporary& temporary = plan.temporaries[std::get<TemporaryIndex>(argument).index];
  return {{"type", temporary.is_image ? "image" : "buffer"}, {"name", temporary.name}};
}

Json launch_to_json(const Launch& launch, const std::string& file, const LaunchPlan& plan) {
  const ProgramSpec& program = launch.program;
  Json json = {{"kernel", launch.kernel}, {"source", file}, {"options", program.options}};
  if (!program.fallback_options.empty()) json["fallback_options"] = program.fallback_options;
  if (!program.ptx_target.empty()) json["ptx"]["target"] = program.ptx_target;
  if (program.max_registers > 0) json["ptx"]["max_registers"] = program.max_registers;
  json.update({{"packs_rhs", launch.reusable},
               {"global", launch.whole_grid()},
               {"local", launch.work_group},
               {"local_is_fixed", launch.work_group_is_fixed}});
  json["arguments"] = Json::array();
  for (const PlannedArgument& argument : launch.arguments) {
    json["arguments"].push_back(argument_to_json(argument, plan));
  }
  for (const auto& [place, view] : launch.images) {
    json["arguments"][place].update({{"type", "image1d"}, {"channels", view.channels}, {"element", view.element}});
  }
  return json;
}

}  // namespace

std::map<std::string, std::string> launch_files(const Kernel& kernel, const Problem& problem) {
  const Family& family = kernel.family();
  if (!family.library.empty()) throw Unsupported("its kernels are inside the library {}", family.library);
  const LaunchPlan plan = make_plan(kernel, problem);
  Json json = {{"format", "gemmsmith-launch"},   {"version", 1},
               {"device", kernel.device().name}, {"config", kernel.config().text},
               {"revision", family.revision},    {"problem", problem},
               {"buffers", buffers_of(plan)}};
  std::map<std::string, std::string> files;
  for (const Launch& launch : plan.launches) {
    // A manifest may give a kernel any name, and one name to two kernels.
    const std::string file =
        fmt::format("{}_{}.cl", files.size() + 1, lower_case(fmt::to_string(fmt::join(words_of(launch.kernel), "_"))));
    files[file] = launch.program.source;
    json["launches"].push_back(launch_to_json(launch, file, plan));
  }
  files["launch.json"] = json_text(json, 2) + "\n";
  return files;
}

}  // namespace gemmsmith
