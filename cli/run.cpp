#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/audit.hpp"
#include "cli/closing_audit.hpp"
#include "cli/commands.hpp"
#include "cli/config_file.hpp"
#include "cli/fit.hpp"
#include "cli/output.hpp"
#include "cli/report.hpp"
#include "cli/results_folder.hpp"
#include "cli/tune.hpp"
#include "codegen/source/selector.hpp"
#include "heuristics/selector/model_file.hpp"
#include "support/error.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith::cli {
namespace {

struct RunFlags {
  TuneFlags tune;
  FitFlags fit;
  std::filesystem::path out;
  std::string name_space;
  std::optional<std::size_t> audit_shapes;
};

bool was_tuned(const TuningResult& tuning, const Device& device, DataType dtype) {
  return device.name == tuning.device.name && std::ranges::count(tuning.timings, dtype, &Timings::dtype) > 0;
}

/// --family speaks only of the device and the data types of this run.
std::vector<Timings> with_families_as_tuned(std::vector<Timings> all, const TuningResult& tuning,
                                            const std::vector<std::string>& families) {
  const auto is_tuned = [&](const Timings& each) { return was_tuned(tuning, each.device, each.dtype); };
  std::vector<Timings> tuned;
  std::ranges::copy_if(all, std::back_inserter(tuned), is_tuned);
  tuned = of_families(std::move(tuned), families);
  for (auto next = tuned.begin(); Timings & each : all) {
    if (is_tuned(each)) each = std::move(*next++);
  }
  return all;
}

/// The trees that this run did not tune keep their audits. After --family they stay altogether as they are, since they
/// may have been fitted among other families.
void keep_other_trees(Model& model, const TuningResult& tuning, const std::filesystem::path& file, bool keeps_all) {
  const Model old = read_model(file);
  for (TunedTree& selector : model.selectors) {
    const TunedTree* earlier = old.selector_for(selector.device.name, selector.dtype);
    if (earlier == nullptr || was_tuned(tuning, selector.device, selector.dtype)) continue;
    if (keeps_all) {
      selector = *earlier;
      model.add_outlines_for(selector.tree.choices);
    } else if (is_same_tree(selector.tree, earlier->tree)) {
      add_audit_score(selector.evidence, earlier->evidence.audit);
    }
  }
}

/// There may be none yet, or a broken one, which is kept under another name.
bool is_readable_model(const std::filesystem::path& file) try {
  return !read_model(file).selectors.empty();
} catch (const InputError&) {
  return false;
}

Json trees_to_json(const Model& model, const Audit& audited) {
  Json trees = fit_to_json(model);
  for (std::size_t i = 0; i < model.selectors.size(); ++i) {
    const std::vector<AuditedShape> shapes = audited.shapes_in(model.selectors[i].dtype);
    if (model.selectors[i].device.name == audited.device.name && !shapes.empty()) {
      trees[i]["audit"].update(audited_shapes_to_json(shapes));
    }
  }
  return trees;
}

void run_command(const RunFlags& flags) {
  const std::filesystem::path database = flags.out / "timings.db";
  const std::filesystem::path model_file = flags.out / "model.json";
  const std::filesystem::path header = flags.out / "selector.hpp";
  const std::filesystem::path report = flags.out / "report.html";
  check_namespace(flags.name_space);
  for (const std::filesystem::path& output : {model_file, header, report}) check_output(output, database);
  FitFlags fit = flags.fit;
  fit.options.max_packings = flags.tune.given.fit.max_packings;
  if (fit.previous.empty() && is_readable_model(model_file)) fit.previous = model_file;
  std::ignore = fit.previous_model();  // a fault shows before the tuning
  TuningOptions options = flags.tune.options(database);
  options.fit = fit.options;
  const bool audits = !options.replay && flags.audit_shapes != 0U;
  std::optional<Seconds> audit_time;
  if (audits && options.budget && !flags.audit_shapes) {
    *options.budget -= audit_time.emplace(*options.budget * kSearch.audit_share);
  }
  const Catalog catalog(flags.tune.family_dirs);
  const TuningResult tuning = tune_with_progress(options, catalog);
  const std::vector<Timings> timings = with_families_as_tuned(current_timings(database), tuning, options.families);
  Model fitted = fit.fit(timings, database);
  if (is_readable_model(model_file)) keep_other_trees(fitted, tuning, model_file, !options.families.empty());
  AuditOptions audit = closing_audit(fitted, options, tuning);
  audit.count = audits ? flags.audit_shapes.value_or(audit.count) : 0;
  audit.time = audit_time;
  const Audit audited = audit_into(fitted, audit, catalog);
  mark_as_results(flags.out);
  write_result(model_file, model_text(fitted));
  const Model model = read_model(model_file);  // so that the rest is what `generate` and `report` would write
  write_result(header, selector_source(model, flags.name_space));
  write_report(model, timings, {database, model_file, report});

  if (flags.tune.json) {
    return print_json({{"tune", tuning_to_json(tuning)},
                       {"fit", trees_to_json(model, audited)},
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
  command
      .add_option("--audit-shapes", flags.audit_shapes,
                  "Fresh shapes for the closing audit; 0 for none (default: as an eighth of the budget allows)")
      ->check(CLI::Range(0, 100'000))
      ->type_name("N");
  add_namespace_option(command, flags.name_space);
}

}  // namespace gemmsmith::cli
