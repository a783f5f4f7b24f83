#include "cli/flags.hpp"

#include <charconv>
#include <map>

#include "cli/output.hpp"
#include "codegen/cpp/header.hpp"
#include "core/epilogue.hpp"
#include "core/problem_fields.hpp"
#include "core/range.hpp"
#include "database/reader.hpp"
#include "heuristics/model/included.hpp"
#include "heuristics/model/model_file.hpp"
#include "workloads/workload.hpp"

namespace gemmsmith::cli {

CLI::Option* WorkloadFlags::add_to(CLI::App& command, const std::string& name) {
  CLI::Option* shapes = command.add_option(
      name, source,
      fmt::format("A CSV file, a log of BLAS calls, or a built-in workload: {}", fmt::join(builtin_workloads(), ", ")));
  command.add_option("--dtype", dtype_names, "Data types, joined by commas, for shapes that name none (default: f32)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("T");
  add_epilogue_to(command);
  return shapes->type_name("S");
}

void WorkloadFlags::add_epilogue_to(CLI::App& command) {
  command.add_flag("--bias", epilogue.bias, "Give every shape a bias");
  add_parsed_option(command, "--activation", fmt::format("Then an activation: {}", fmt::join(kActivationNames, ", ")),
                    [this](const std::string& text) { epilogue.activation = parse_activation(text); })
      ->type_name("A");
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

std::vector<DataType> WorkloadFlags::dtypes() const {
  std::vector<DataType> dtypes;
  for (const std::string& name : dtype_names) {
    const DataType dtype = parse_data_type(name);
    if (std::find(dtypes.begin(), dtypes.end(), dtype) == dtypes.end()) dtypes.push_back(dtype);
  }
  return dtypes.empty() ? std::vector{DataType::f32} : dtypes;
}

std::vector<Shape> WorkloadFlags::read() const { return merge_repeats(listed()); }

std::vector<Shape> WorkloadFlags::listed() const { return with_ranges_sampled(rows()); }

std::vector<Shape> WorkloadFlags::rows() const {
  Workload workload = shape_texts.empty() ? read_workload(source, dtypes()) : Workload();
  for (const std::string& note : workload.notes) warn(note);
  std::vector<Shape> shapes = std::move(workload.shapes);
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
  return shapes;
}

std::vector<Timings> current_timings(const std::filesystem::path& database, const std::string& driver) {
  Database opened(database, Database::Access::read);
  StoredTimings stored = read_timings(opened, driver);
  if (stored.current.empty() && !driver.empty()) {
    throw InputError("{}: has no timings of driver '{}'", database.string(), driver);
  }
  for (const std::string& note : stored.left_out) warn(note);
  for (const std::string& note : stored.corrected) warn(note);
  return std::move(stored.current);
}

Model load_model(const std::filesystem::path& path) {
  Model model = read_model(path);
  for (const std::string& note : model.warnings) warn(fmt::format("{}: {}", path.string(), note));
  return model;
}

Model model_or_included(const std::filesystem::path& path) {
  return path.empty() ? included_model() : load_model(path);
}

CLI::Option* add_optional_model(CLI::App& command, std::filesystem::path& path) {
  return command.add_option("--model", path, fmt::format("{} (default: the included selectors)", kModelHelp))
      ->check(not_empty())
      ->type_name("F");
}

void add_kernel_option(CLI::App& command, std::string& text) {
  command
      .add_option("--kernel", text,
                  "A configuration, such as 'native m0=4 n0=4'; the other parameters get their defaults")
      ->required()
      ->type_name("TEXT");
}

void add_namespace_option(CLI::App& command, std::string& name_space) {
  name_space = kDefaultNamespace;
  command.add_option("--namespace", name_space, fmt::format("The header's namespace (default: {})", name_space))
      ->type_name("NS");
}

void add_packings_option(CLI::App& command, std::optional<std::size_t>& packings) {
  command
      .add_option("--packings", packings, "Most packed forms of a constant B (default: 1 if m is a range, else any)")
      ->check(at_least_one())
      ->type_name("N");
}

void add_method_options(CLI::App& command, MethodChoice& method, const std::string& usual) {
  add_parsed_option(command, "--clock", fmt::format("Whose clock takes the times (default: {}device)", usual),
                    [&method](const std::string& text) { method.clock = parse_clock(text); })
      ->type_name("device|host");
  add_parsed_option(command, "--cache",
                    fmt::format("Whether B is in the cache when a call begins (default: {}cold)", usual),
                    [&method](const std::string& text) { method.cache = parse_cache(text); })
      ->type_name("cold|warm");
}

void add_json_flag(CLI::App& command, bool& json) { command.add_flag("--json", json, "Print JSON"); }

void add_device_option(CLI::App& command, std::string& device, const std::string& usual) {
  command.add_option("--device", device, fmt::format("An index from `devices`, or a name (default: {})", usual))
      ->type_name("D");
}

void add_family_dir_option(CLI::App& command, std::vector<std::filesystem::path>& folders) {
  command.add_option("--family-dir", folders, "A folder with kernel families of your own")->type_name("DIR");
}

CLI::Validator at_least_one() {
  return {[](std::string& text) -> std::string {
            const bool is_count =
                !text.empty() && text.size() <= 9 && text.find_first_not_of("0123456789") == std::string::npos;
            return is_count && text[0] != '0' ? ""
                                              : fmt::format("'{}' is not a whole number from 1 to 999999999", text);
          },
          ""};
}

CLI::Validator not_empty() {
  return {[](std::string& text) -> std::string { return text.empty() ? "the name is empty" : ""; }, ""};
}

CLI::Option* add_parsed_option(CLI::App& command, const std::string& name, const std::string& help,
                               const std::function<void(const std::string&)>& store) {
  return command.add_option_function<std::string>(
      name, [name, store](const std::string& text) { located(name, [&] { store(text); }); }, help);
}

void add_worker_option(CLI::App& command, Command& worker) {
  worker = local_worker();
  const auto store = [&worker](const std::string& text) { worker = {"sh", "-c", text}; };
  add_parsed_option(command, "--worker-command", "A shell command that starts gemmsmith-worker, as through ssh or adb",
                    store)
      ->type_name("CMD");
}

Seconds parse_duration(const std::string& text, bool may_be_zero) {
  static const std::map<std::string, double> units{{"ms", 0.001}, {"", 1},     {"s", 1},
                                                   {"m", 60},     {"min", 60}, {"h", 3600}};
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const auto unit = units.find(end);
  const bool is_in_range = (value > 0 || (may_be_zero && value == 0)) && value < 1e9;
  if (error == std::errc() && unit != units.end() && is_in_range) return Seconds(value * unit->second);
  throw InputError("'{}' is not a duration such as 90s, 5m or 2h", text);
}

}  // namespace gemmsmith::cli
