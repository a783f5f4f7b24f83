#include "cli/workload_flags.hpp"

#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "core/epilogue.hpp"
#include "core/problem_fields.hpp"
#include "core/range.hpp"
#include "workloads/workload.hpp"

namespace gemmsmith::cli {

CLI::Option* WorkloadFlags::add_to(CLI::App& command, const std::string& name) {
  CLI::Option* shapes = command.add_option(
      name, source,
      fmt::format("A CSV file, a log of BLAS calls, a model (GGUF, ONNX or a Hugging Face folder), or a built-in "
                  "workload: {}",
                  fmt::join(builtin_workloads(), ", ")));
  command
      .add_option("--dtype", dtype_names,
                  "Data types, joined by commas, for shapes that name none (default: f32, or a model's own)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("T");
  add_epilogue_to(command);
  add_model_options_to(command);
  return shapes->type_name("S");
}

void WorkloadFlags::add_model_options_to(CLI::App& command) {
  constexpr const char* kGroup = "Options for the shapes of a model";
  const auto add = [&](const char* name, std::vector<std::string>& texts, const char* form, const char* help) {
    command.add_option(name, texts, help)->allow_extra_args(false)->type_name(form)->group(kGroup);
  };
  add("--dim", model.dims, "NAME=N", "A dimension or its range, such as tokens=1..256; may be repeated");
  add("--input", model.inputs, "NAME=NxN", "ONNX: all sizes of an input");
  add("--value", model.values, "NAME=V,V", "ONNX: the elements of an input, or one number for all");
  command
      .add_flag("--profile", model.profiles, "ONNX: run it once with onnxruntime, for sizes that depend on the data")
      ->group(kGroup);
}

void WorkloadFlags::add_epilogue_to(CLI::App& command) {
  command.add_flag("--bias", epilogue.bias, "Give every shape a bias");
  add_parsed_option(command, "--activation", fmt::format("Then an activation: {}", fmt::join(kActivationNames, ", ")),
                    [this](const std::string& text) { epilogue.activation = parse_activation(text); })
      ->type_name("A");
  command.add_flag("--gate", epilogue.gate, "Then a product with a gate");
  command.add_flag("--residual", epilogue.residual, "Then a residual");
  command.add_flag("--float-output", epilogue.float_output, "In the 8-bit types, C holds f32");
}

CLI::Option* WorkloadFlags::add_shape_to(CLI::App& command) {
  CLI::Option* shape =
      command.add_option("--shape", shape_texts, "One problem; may be repeated")->type_name("MxNxK[xB]");
  command.add_flag("--trans-a", trans_a, "A is transposed")->needs(shape);
  command.add_flag("--trans-b", trans_b, "B is transposed")->needs(shape);
  command.add_flag("--variable-rhs", variable_rhs, "Turn rhs_constant off: B changes between calls");
  return shape;
}

void WorkloadFlags::add_problem_to(CLI::App& command) {
  add_shape_to(command)->required()->expected(1)->description("The problem");
  command.add_option("--dtype", dtype_names, "Its data type (default: f32)")->expected(1)->type_name("T");
  add_epilogue_to(command);
}

void WorkloadFlags::require_one_source(std::string_view command) const {
  if (shape_texts.empty() == source.empty()) throw InputError("{} needs either --shape or --shapes", command);
}

std::vector<DataType> WorkloadFlags::dtypes() const {
  std::vector<DataType> dtypes;
  for (const std::string& name : dtype_names) {
    const DataType dtype = parse_data_type(name);
    if (std::find(dtypes.begin(), dtypes.end(), dtype) == dtypes.end()) dtypes.push_back(dtype);
  }
  return dtypes.empty() ? std::vector{DataType::f32} : dtypes;
}

std::vector<Shape> WorkloadFlags::rows() const { return merge_repeats(workload().shapes); }

std::vector<Shape> WorkloadFlags::read() const { return merge_repeats(with_ranges_sampled(rows())); }

std::vector<Problem> WorkloadFlags::listed() const {
  const Workload given = workload();
  if (given.order.empty()) return problems_of(with_ranges_sampled(given.shapes));
  std::vector<Problem> problems;
  for (const std::uint32_t row : given.order) {
    std::ranges::copy(problems_of(with_ranges_sampled({given.shapes[row]})), std::back_inserter(problems));
  }
  return problems;
}

Workload WorkloadFlags::workload() const {
  Workload workload;
  if (shape_texts.empty()) {
    workload = read_workload(source, dtype_names.empty() ? std::vector<DataType>() : dtypes(), model);
  }
  for (const std::string& note : workload.notes) warn(note);
  std::vector<Shape>& shapes = workload.shapes;
  for (const std::string& text : shape_texts) {
    const Problem sizes = parse_shape(text);
    for (const DataType dtype : dtypes()) {
      shapes.push_back({{sizes.m, sizes.n, sizes.k, sizes.b, dtype, trans_a, trans_b}});
    }
  }
  for (Shape& shape : shapes) {
    shape.problem.rhs_constant = shape.problem.rhs_constant && !variable_rhs;
    for (const ProblemField& field : epilogue_fields()) {
      if (field.get(epilogue) != 0) field.set(shape.problem, field.get(epilogue));
    }
  }
  if (const auto note = fit_epilogues_to_types(shapes)) warn(*note);
  return workload;
}

}  // namespace gemmsmith::cli
