#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/config_file.hpp"
#include "cli/fit.hpp"
#include "cli/output.hpp"
#include "cli/report.hpp"
#include "cli/tune.hpp"
#include "codegen/cpp/header.hpp"
#include "heuristics/model/model_file.hpp"
#include "support/files.hpp"

namespace gemmsmith::cli {
namespace {

struct RunFlags {
  TuneFlags tune;
  FitFlags fit;
  std::filesystem::path out;
  std::string name_space;
};

void run_command(const RunFlags& flags) {
  const std::filesystem::path database = flags.out / "timings.db";
  const std::filesystem::path model_file = flags.out / "model.json";
  const std::filesystem::path header = flags.out / "selector.hpp";
  const std::filesystem::path report = flags.out / "report.html";
  check_namespace(flags.name_space);
  for (const std::filesystem::path& output : {model_file, header, report}) check_output(output, database);
  const TuningResult tuning = tune_with_progress(flags.tune.options(database), Catalog(flags.tune.family_dirs));
  const std::vector<Timings> timings = of_families(current_timings(database), flags.tune.given.families);
  FitFlags fit = flags.fit;
  fit.options.max_packings = flags.tune.given.max_packings;
  write_file(model_file, model_text(fit.fit(timings, database)));
  const Model model = read_model(model_file);  // so that the rest is what `generate` and `report` would write
  write_file(header, cpp_header(model, flags.name_space));
  write_report(model, timings, {database, model_file, report});

  if (flags.tune.json) {
    return print_json({{"tune", tuning_to_json(tuning)},
                       {"fit", fit_to_json(model)},
                       {"files",
                        {{"database", database.string()},
                         {"model", model_file.string()},
                         {"header", header.string()},
                         {"report", report.string()}}}});
  }
  print_fit(model);
  print_tuning(tuning);
  std::cout << fmt::format("Wrote {}, {}, {} and {}\n", database.string(), model_file.string(), header.string(),
                           report.string());
}

}  // namespace

void add_run(CLI::App& app) {
  auto [command, flags] = add_command(app, "run", "Tune, fit, generate and report: from shapes to a C++ selector",
                                      "--shapes edge --out results --budget 5m", run_command);
  add_config_option(command);
  command.add_option("--out", flags.out, "The folder for timings.db, model.json, selector.hpp and report.html")
      ->required()
      ->check(output_folder())
      ->type_name("DIR");
  flags.tune.add_to(command);
  flags.fit.add_to(command);
  add_namespace_option(command, flags.name_space);
}

}  // namespace gemmsmith::cli
