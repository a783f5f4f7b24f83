#include "cli/flags.hpp"

#include <charconv>
#include <map>

#include "acl/mlgo_model.hpp"
#include "cli/output.hpp"
#include "codegen/source/selector.hpp"
#include "database/reader.hpp"
#include "heuristics/selector/included.hpp"
#include "heuristics/selector/model_file.hpp"

namespace gemmsmith::cli {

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
  Model model = read_model_or_mlgo(path);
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
      .add_option("--packings", packings,
                  "Most packed forms of a constant B (default: 1 if its m is a range, else any)")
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

void add_jobs_option(CLI::App& command, std::size_t& jobs) {
  command.add_option("--jobs", jobs, "Workers that compile (default: by the cores, at most 15)")
      ->check(CLI::Range(1, 256))
      ->type_name("N");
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

CLI::Validator output_folder() {
  return {[](std::string& text) -> std::string {
            return is_standard_output(text) ? "this writes several files, so it needs a folder, and not -" : "";
          },
          ""};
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

void add_compute_units_option(CLI::App& command, std::int64_t& units) {
  command
      .add_option("--compute-units", units,
                  "Of the device, which cost formulas need (default: from the table or the model, else 1)")
      ->check(CLI::Range(1, 65536))
      ->type_name("N");
}

void add_program_options(CLI::App& command, ProgramOptions& program) {
  CLI::Option* measure = command
                             .add_option("--measure-command", program.command,
                                         "A shell command that times external families, in place of OpenCL")
                             ->check(not_empty())
                             ->type_name("CMD");
  for (const char* name : {"--worker-command", "--device", "--clock", "--cache", "--replay"}) {
    if (CLI::Option* other = command.get_option_no_throw(name)) measure->excludes(other);
  }
  command
      .add_option("--device-name", program.device_name,
                  "What that command measures on (default: external, or the model's device)")
      ->check(not_empty())
      ->needs(measure)
      ->type_name("NAME");
  add_compute_units_option(command, program.compute_units);
}

CLI::Option* add_domain_option(CLI::App& command, std::optional<Domain>& domain, const std::string& purpose) {
  return add_parsed_option(command, "--domain", purpose + ": any, or as in 'm=1..2048 n=64..4096:64 k=768'",
                           [&domain](const std::string& text) { domain = Domain(text); })
      ->type_name("D");
}

}  // namespace gemmsmith::cli
