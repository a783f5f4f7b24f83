#include "tuner/bench/precompile.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/workload_flags.hpp"
#include "heuristics/selector/model_file.hpp"
#include "support/text.hpp"

namespace gemmsmith::cli {
namespace {

struct PrecompileFlags {
  std::filesystem::path model, out;
  WorkloadFlags workload;
  DeviceOptions options;
  std::vector<std::filesystem::path> family_dirs;
  bool json = false;
};

void precompile_command(const PrecompileFlags& flags) {
  check_output(flags.out, flags.workload.source);
  check_output(flags.out, model_file_at(flags.model));
  const Model model = model_or_included(flags.model);
  const std::vector<Shape> shapes = flags.workload.rows();
  const Precompiled programs = [&] {
    Progress progress(std::cerr, error_terminal_width);
    return precompile(model, shapes, flags.options, Catalog(flags.family_dirs), progress);
  }();
  const std::string file = precompiled_file(programs);
  write_output(flags.out, file);
  if (is_standard_output(flags.out)) return;
  if (flags.json) {
    return print_json({{"programs", programs.binaries.size()}, {"bytes", file.size()}, {"driver", programs.driver}});
  }
  std::cout << fmt::format("Wrote {} ({} KB) to {}, for {}\n", counted(programs.binaries.size(), "program"),
                           file.size() / 1000, flags.out.string(), programs.driver);
}

}  // namespace

void add_precompile(CLI::App& app) {
  auto [command, flags] = add_command(app, "precompile", "Write one file with all programs that a model needs",
                                      "--model results --shapes shapes.csv --out programs.bin", precompile_command);
  add_optional_model(command, flags.model);
  flags.workload.add_to(command)->required();
  command.add_option("--out", flags.out, "The file to write, or - for standard output")->required()->type_name("F");
  add_device_option(command, flags.options.device);
  add_family_dir_option(command, flags.family_dirs);
  add_duration_option(command, "--timeout", flags.options.timeout, "Deadline for one build and run (default: 60s)");
  add_worker_option(command, flags.options.worker);
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
