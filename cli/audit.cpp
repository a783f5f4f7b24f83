#include "cli/audit.hpp"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "support/text.hpp"

namespace gemmsmith::cli {
namespace {

using AuditedShapes = std::vector<AuditedShape>;

constexpr std::size_t kWorstShapesShown = 10;

struct AuditFlags {
  std::filesystem::path model;
  AuditOptions options;
  std::vector<std::string> dtype_names;
  std::vector<std::filesystem::path> family_dirs;
  bool json = false;
};

bool has_no_time(const AuditedShape& shape) { return shape.choice.outcome.status != Status::ok; }
bool is_unrivalled(const AuditedShape& shape) { return !shape.rival && !has_no_time(shape); }

/// Those that lose most, the worst first.
AuditedShapes worst_of(AuditedShapes shapes) {
  std::erase_if(shapes, [](const AuditedShape& shape) { return shape.share() == 1; });
  std::ranges::stable_sort(shapes, {}, &AuditedShape::share);
  shapes.resize(std::min(shapes.size(), kWorstShapesShown));
  return shapes;
}

Json audited_to_json(const AuditedShape& shape) {
  Json json = shape.problem;
  json["share"] = shape.share();
  json["config"] = shape.choice.config;
  json["status"] = name_of(shape.choice.outcome.status);
  json["time_us"] = has_no_time(shape) ? Json() : Json(shape.choice.outcome.time_us());
  json["best_config"] = shape.rival ? Json(shape.rival->config) : Json();
  json["best_time_us"] = shape.rival ? Json(shape.rival->outcome.time_us()) : Json();
  return json;
}

/// Those of all data types, if they differ.
std::string domains_text(const Audit& result) {
  std::set<std::string> texts;
  for (const auto& entry : result.domains) texts.insert(entry.second);
  return fmt::format("{}", fmt::join(texts, " and "));
}

Json audit_to_json(const Audit& result, const AuditOptions& options) {
  Json json = {{"device", result.device.name},
               {"driver", result.device.driver},
               {"domain", domains_text(result)},
               {"seed", options.seed}};
  if (result.method) json.update(method_to_json(*result.method));
  json.update(audited_shapes_to_json(result.shapes));
  for (const auto& [dtype, domain] : result.domains) {
    const AuditedShapes shapes = result.shapes_in(dtype);
    json["dtypes"][std::string(name_of(dtype))] = audited_shapes_to_json(shapes);
  }
  return json;
}

void print_audit(const Audit& result, const AuditOptions& options) {
  std::cout << (result.method ? fmt::format("{} (driver {}), timed on {}\n", result.device.name, result.device.driver,
                                            result.method->text())
                              : fmt::format("{}, timed by your program\n", result.device.name))
            << fmt::format("Share of the speed of the best of the model's configurations{}, on fresh shapes of '{}':\n",
                           options.database.empty() ? "" : " and the database's winners", domains_text(result));
  std::vector<Row> scores{{"dtype", "shapes", "geomean", "5th percentile", "worst"}};
  for (const auto& [dtype, domain] : result.domains) {
    const AuditedShapes shapes = result.shapes_in(dtype);
    const Score score = score_of(shapes).value_or(Score{});
    scores.push_back({std::string(name_of(dtype)), std::to_string(shapes.size()), percent(score.geometric_mean),
                      percent(score.fifth_percentile), percent(score.worst)});
  }
  print_table(scores, "<>>>>");

  std::vector<Row> rows{{"shape", "dtype", "share", "", "us", "config"}};
  for (const AuditedShape& shape : worst_of(result.shapes)) {
    rows.push_back({shape.problem.text(), std::string(name_of(shape.problem.dtype)), percent(shape.share()), "chosen",
                    time_text(shape.choice.outcome), shape.choice.config});
    if (shape.rival) rows.push_back({"", "", "", "best", time_text(shape.rival->outcome), shape.rival->config});
  }
  if (rows.size() == 1) return;
  std::cout << "\nThe shapes that lose most:\n";
  print_table(rows, "<<><><");
}

void audit_command(const AuditFlags& flags) {
  AuditOptions options = flags.options;
  if (options.program.command.empty() && options.program.compute_units > 0) {
    throw InputError("--compute-units needs --measure-command");
  }
  std::set<DataType> dtypes;
  for (const std::string& name : flags.dtype_names) dtypes.insert(parse_data_type(name));
  options.dtypes.assign(dtypes.begin(), dtypes.end());
  const Model model = model_or_included(flags.model);
  const Audit result = [&] {
    Progress progress(std::cerr, error_terminal_width);
    return audit(model, options, Catalog(flags.family_dirs), progress);
  }();
  flags.json ? print_json(audit_to_json(result, options)) : print_audit(result, options);

  if (const auto alone = std::ranges::count_if(result.shapes, is_unrivalled); alone > 0) {
    warn(fmt::format("on {} of the {} shapes no other configuration ran, so the choice counts as the best{}", alone,
                     result.shapes.size(), options.database.empty() ? "; --db adds a tuning's winners" : ""));
  }
  if (const auto failed = std::ranges::find_if(result.shapes, has_no_time); failed != result.shapes.end()) {
    const Outcome& outcome = failed->choice.outcome;
    throw Failure("the model's choice failed on {} of the {} shapes, first on {}: {}: {}",
                  std::ranges::count_if(result.shapes, has_no_time), result.shapes.size(), failed->problem.text(),
                  name_of(outcome.status), outcome.detail);
  }
}

}  // namespace

Json audited_shapes_to_json(const AuditedShapes& shapes) {
  const Score score = score_of(shapes).value_or(Score{});
  Json json = {{"shapes", shapes.size()},
               {"geomean", score.geometric_mean},
               {"p5", score.fifth_percentile},
               {"worst", score.worst},
               {"failed", std::ranges::count_if(shapes, has_no_time)},
               {"unrivalled", std::ranges::count_if(shapes, is_unrivalled)},
               {"worst_shapes", Json::array()}};
  for (const AuditedShape& shape : worst_of(shapes)) json["worst_shapes"].push_back(audited_to_json(shape));
  return json;
}

void add_audit(CLI::App& app) {
  auto [command, flags] = add_command(app, "audit", "Score a model on the device, with shapes that are drawn afresh",
                                      "--model results --db results/timings.db", audit_command);
  AuditOptions& options = flags.options;
  add_optional_model(command, flags.model);
  add_domain_option(command, options.domain, "Where to draw from, in place of the model's own domain");
  command.add_option("--count", options.count, "Shapes in each data type (default: 200)")
      ->check(at_least_one())
      ->type_name("N");
  command.add_option("--seed", options.seed, "Seed of the draw (default: 1)")->type_name("N");
  command.add_option("--db", options.database, "Also time the winners of this tuning, and draw none of its shapes")
      ->check(not_empty())
      ->type_name("F");
  command.add_option("--dtype", flags.dtype_names, "Data types, joined by commas (default: the model's)")
      ->delimiter(',')
      ->type_name("T");
  add_device_option(command, options.device.device, "one that the model was tuned on");
  add_method_options(command, options.method, "the model's, else ");
  add_family_dir_option(command, flags.family_dirs);
  add_duration_option(command, "--timeout", options.device.timeout,
                      "Deadline for one configuration on one shape (default: 60s)");
  add_worker_option(command, options.device.worker);
  add_program_options(command, options.program);
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
