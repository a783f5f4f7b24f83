#include "cli/tune.hpp"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/config_file.hpp"
#include "cli/interruption.hpp"
#include "cli/output.hpp"
#include "core/range.hpp"
#include "workloads/workload.hpp"

namespace gemmsmith::cli {
namespace {

std::string counts_text(const TuningResult& result) {
  std::vector<std::string> parts;
  for (const auto& [status, count] : result.counts) parts.push_back(fmt::format("{} {}", count, name_of(status)));
  return parts.empty() ? "nothing new" : fmt::format("{}", fmt::join(parts, ", "));
}

struct TuneCommandFlags {
  TuneFlags tune;
  std::filesystem::path database;
};

void tune_command(const TuneCommandFlags& flags) {
  const TuningResult result = tune_with_progress(flags.tune.options(flags.database), Catalog(flags.tune.family_dirs));
  flags.tune.json ? print_json(tuning_to_json(result)) : print_tuning(result);
}

}  // namespace

void TuneFlags::add_to(CLI::App& command) {
  workload.add_to(command);
  add_device_option(command, given.device);
  command.add_option("--family", given.families, "Sweep only these kernel families, joined by commas")
      ->delimiter(',')
      ->type_name("NAME");
  CLI::Option* set = command.add_option_function<std::vector<std::string>>(
      "--set",
      [this](const std::vector<std::string>& texts) {
        for (const std::string& text : texts) located("--set", [&] { add_allowed_values(text, given.allowed); });
      },
      "Try only these values of a parameter, such as m0=2,4; may be repeated");
  set->type_name("NAME=V[,V...]");
  CLI::Option* exhaustive = command.add_flag("--exhaustive", given.is_exhaustive,
                                             "Time every legal configuration on every shape, in place of the search");
  add_family_dir_option(command, family_dirs);
  add_duration_option(command, "--budget", given.budget,
                      "Time for this run, such as 5m (default: 90s, or none with --max-measurements or --exhaustive)");
  command.add_option("--max-measurements", given.max_measurements, "Stop after this many")
      ->check(at_least_one())
      ->type_name("N");
  add_packings_option(command, given.fit.max_packings);
  add_method_options(command, given.method, "as in the database, else ");
  command.add_flag_callback(
      "--no-baseline", [this] { given.times_baseline = false; },
      "Spend none of the budget on timing a library as it ships");
  add_duration_option(command, "--timeout", given.timeout, "Deadline for one build or measurement (default: 10s)");
  add_duration_option(command, "--cooldown", given.cooldown,
                      "Rest before each measurement, such as 200ms (default: none)", true);
  add_worker_option(command, given.worker);
  add_duration_option(command, "--reconnect", given.reconnect, "How long to retry a lost connection (default: 5m)",
                      true);
  add_parsed_option(command, "--shard", "Tune only the I-th of N shares of the shapes, for `merge`",
                    [this](const std::string& text) { given.shard = Shard::parse(text); })
      ->type_name("I/N");
  command.add_option("--seed", given.seed, "Seed of the search (default: 1)")->type_name("N");
  add_jobs_option(command, given.jobs);
  command
      .add_option("--nearby-shapes", given.nearby_shapes,
                  "Most shapes to add around yours, and then none of `any` (default: 6 for each, up to 240)")
      ->check(CLI::Range(0, 10'000))
      ->type_name("N");
  CLI::Option* domain = add_domain_option(command, given.domain, "What to cover, with or without --shapes");
  domain->excludes(exhaustive);
  command
      .add_option("--replay", replay, "Take the times from this table instead of a device; --shapes is then optional")
      ->excludes(set, exhaustive, domain)
      ->type_name("TABLE");
  add_program_options(command, given.program);
  add_json_flag(command, json);
}

TuningOptions TuneFlags::options(const std::filesystem::path& database) const {
  if (workload.source.empty() && replay.empty() && !given.domain) throw InputError("--shapes is required, or --domain");
  if (workload.source.empty() && !replay.empty() && workload.dtypes().size() > 1) {
    throw InputError("with --replay alone, --dtype names the one type of rows that have none");
  }
  if (given.program.compute_units > 0 && given.program.command.empty() && replay.empty()) {
    throw InputError("--compute-units needs --replay or --measure-command");
  }
  TuningOptions options = given;
  options.database = database;
  for (const DataType dtype : workload.dtypes()) options.dtypes.insert(dtype);
  if (!workload.source.empty()) {
    const std::vector<Shape> rows = workload.rows();
    options.shapes = merge_repeats(with_ranges_sampled(rows));
    options.ranges = ranges_among(rows);
  }
  if (!replay.empty()) {
    options.replay = {replay, given.device, given.families, workload.dtypes().front(), given.program.compute_units};
  }
  if (!given.budget && !given.max_measurements && !given.is_exhaustive) options.budget = Seconds(90);
  return options;
}

TuningResult tune_with_progress(const TuningOptions& options, const Catalog& catalog) {
  Progress progress(std::cerr, error_terminal_width);
  const std::string message = fmt::format(
      "interrupted. All results so far are in {}; the same command continues from there", options.database.string());
  TuningResult result = tune(options, catalog, progress, Interruption("gemmsmith: " + message).flag());
  if (result.was_interrupted) throw Failure("{} (this run: {})", message, counts_text(result));
  if (options.shapes.empty() && options.domain ? result.drawn_shapes == 0
                                               : result.shapes > 0 && result.without_time.size() == result.shapes) {
    const char* cause =
        result.is_exhausted ? "every configuration failed or is illegal for these shapes" : "the budget ended first";
    throw Failure("no shape has a valid timing: {} (this run: {}). `gemmsmith export` gives the cause of each failure",
                  cause, counts_text(result));
  }
  if (!result.without_time.empty()) {
    const Problem& first = result.without_time.front();
    progress.note(fmt::format("warning: no valid timing for {} of the {} shapes, such as {} in {}: {}",
                              result.without_time.size(), result.shapes, first.text(), name_of(first.dtype),
                              result.why_untimed(first)));
  }
  return result;
}

void print_tuning(const TuningResult& result) {
  std::cout << fmt::format("Measured for {:.0f} s: {}.{}\n", result.elapsed.count(), counts_text(result),
                           result.is_exhausted ? " There is nothing left to try." : "");
}

Json tuning_to_json(const TuningResult& result) {
  Json statuses = Json::object();
  std::size_t measurements = 0;
  for (const auto& [status, count] : result.counts) {
    statuses[std::string(name_of(status))] = count;
    measurements += count;
  }
  Json json = {{"device", result.device.name},
               {"driver", result.device.driver},
               {"seconds", result.elapsed.count()},
               {"measurements", measurements},
               {"statuses", statuses},
               {"exhausted", result.is_exhausted},
               {"nearby_shapes", result.nearby_shapes},
               {"drawn_shapes", result.drawn_shapes},
               {"shapes_without_timing", result.without_time}};
  json.update(method_to_json(result.method));
  return json;
}

void add_tune(CLI::App& app) {
  auto [command, flags] = add_command(app, "tune", "Measure configurations on a device, and store the timings",
                                      "--shapes edge --db timings.db --budget 5m", tune_command);
  add_config_option(command);
  command.add_option("--db", flags.database, "The database to create or add to")->required()->type_name("F");
  flags.tune.add_to(command);
}

}  // namespace gemmsmith::cli
