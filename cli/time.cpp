#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/workload_flags.hpp"
#include "tuner/bench/time_one.hpp"

namespace gemmsmith::cli {
namespace {

struct TimeFlags {
  std::string kernel;
  WorkloadFlags workload;
  TimeOptions options;
  std::vector<std::filesystem::path> family_dirs;
  bool json = false;
};

Json time_to_json(const Config& config, const Problem& problem, const TimeResult& result) {
  const Outcome& outcome = result.outcome;
  Json json = problem;
  json.update({{"device", result.device.name}, {"driver", result.device.driver}});
  json.update(Json(config));
  json.update(Json(outcome));
  json["time_us"] = outcome.status == Status::ok ? Json(outcome.time_us()) : Json();
  json.update(method_to_json(result.method));
  return json;
}

void print_time(const Config& config, const Problem& problem, const TimeResult& result) {
  const Outcome& outcome = result.outcome;
  std::vector<Row> rows{{"device", fmt::format("{} (driver {})", result.device.name, result.device.driver)},
                        {"problem", fmt::format("{} in {}", problem.text(), name_of(problem.dtype))},
                        {"config", config.text},
                        {"status", std::string(name_of(outcome.status))}};
  if (!outcome.own_choice.empty()) rows.push_back({"it chose", outcome.own_choice});
  if (outcome.status == Status::ok) {
    const auto [fastest, slowest] = std::ranges::minmax(outcome.samples_us);
    rows.push_back(
        {"time", fmt::format("{:.1f} us ({:.1f} to {:.1f}), {:.1f} GFLOP/s, on {}", outcome.time_us(), fastest, slowest,
                             problem.flops() / outcome.time_us() / 1e3, result.method.text())});
  }
  if (outcome.rhs_pack_us) rows.push_back({"packing B", fmt::format("{:.1f} us", *outcome.rhs_pack_us)});
  if (outcome.private_bytes) rows.push_back({"private", fmt::format("{} B", *outcome.private_bytes)});
  print_table(rows, "<<");
}

void time_command(const TimeFlags& flags) {
  const Catalog catalog(flags.family_dirs);
  const Config config = located("--kernel", [&] { return catalog.config_of(flags.kernel); });
  const Problem problem = flags.workload.listed().front();
  Progress progress(std::cerr, error_terminal_width);
  const TimeResult result = time_one(config, problem, flags.options, catalog, progress);
  flags.json ? print_json(time_to_json(config, problem, result)) : print_time(config, problem, result);
  const Outcome& outcome = result.outcome;
  if (outcome.status == Status::ok) return;
  throw Failure("{} on {}: {:.4000}", name_of(outcome.status), outcome.failed_on.value_or(problem).text(),
                outcome.detail);
}

}  // namespace

void add_time(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "time", "Verify and time one configuration on one shape",
                  "--kernel 'native m0=4 n0=4 k0=4 wg_x=8 wg_y=8' --shape 128x768x768", time_command);
  add_kernel_option(command, flags.kernel);
  flags.workload.add_problem_to(command);
  add_device_option(command, flags.options.device);
  add_method_options(command, flags.options.method);
  add_family_dir_option(command, flags.family_dirs);
  add_duration_option(command, "--timeout", flags.options.timeout, "Deadline for one build and run (default: 60s)");
  add_worker_option(command, flags.options.worker);
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
