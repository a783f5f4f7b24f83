#include "tuner/bench/bench.hpp"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/workload_flags.hpp"
#include "support/statistics.hpp"

namespace gemmsmith::cli {
namespace {

struct BenchFlags {
  std::filesystem::path model, database;
  WorkloadFlags workload;
  std::string device;
  std::vector<std::string> peers{peer_names().front()};
  std::vector<std::filesystem::path> family_dirs;
  Command worker;
  Seconds timeout{60};
  ClblastTuning clblast;
  MethodChoice method;
  bool json = false;
};

Json bench_to_json(const BenchResult& result) {
  Json json = {{"device", result.device.name}, {"driver", result.device.driver}, {"versions", result.versions}};
  json.update(method_to_json(result.method));
  for (const BenchRow& row : result.rows) {
    Json shape = row.shape.problem;
    shape["config"] = row.config;
    for (const auto& [peer, config] : row.peer_configs) shape["peer_configs"][peer] = config;
    for (const auto& [name, outcome] : row.outcomes) {
      shape["time_us"][name] = outcome.status == Status::ok ? Json(outcome.time_us()) : Json();
      shape["status"][name] = name_of(outcome.status);
    }
    json["shapes"].push_back(shape);
  }
  json["speedup"] = Json::object();
  for (const auto& [peer, version] : result.versions) {
    const std::vector<double> speedups = result.speedups_over(peer);
    if (!speedups.empty()) json["speedup"][peer] = geometric_mean(speedups);
    json["compared_shapes"][peer] = speedups.size();
  }
  return json;
}

void print_bench(const BenchResult& result) {
  std::vector<Row> rows{{"shape", "dtype", "GFLOP/s", "gemmsmith us"}};
  for (const auto& [peer, version] : result.versions) rows[0].insert(rows[0].end(), {peer + " us", "speedup"});
  rows[0].emplace_back("config");
  for (const auto& [shape, config, outcomes, peer_configs] : result.rows) {
    const Outcome& ours = outcomes.at(kOurName);
    const bool is_ok = ours.status == Status::ok;
    Row& row = rows.emplace_back(Row{shape.problem.text(), std::string(name_of(shape.problem.dtype)),
                                     is_ok ? fmt::format("{:.1f}", shape.problem.flops() / ours.time_us() / 1e3) : "",
                                     time_text(ours)});
    for (const auto& [peer, version] : result.versions) {
      const Outcome& theirs = outcomes.at(peer);
      row.push_back(time_text(theirs));
      row.push_back(is_ok && theirs.status == Status::ok ? fmt::format("{:.2f}x", theirs.time_us() / ours.time_us())
                                                         : "");
    }
    row.push_back(config);
  }
  std::cout << fmt::format("{} (driver {}), timed on {}\n", result.device.name, result.device.driver,
                           result.method.text());
  print_table(rows, fmt::format("<<{:>>{}}<", "", rows[0].size() - 3));
  for (const auto& [peer, version] : result.versions) {
    const std::vector<double> speedups = result.speedups_over(peer);
    if (speedups.empty()) continue;
    std::cout << fmt::format("Geometric mean: {:.2f}x the speed of {}{}{}, on {} of {} shapes; at worst {:.2f}x\n",
                             geometric_mean(speedups), peer, version.empty() ? "" : " ", version, speedups.size(),
                             result.rows.size(), std::ranges::min(speedups));
  }
}

/// Each distinct failure once. Ours make the command fail.
void report_failures(const BenchResult& result) {
  std::set<std::string> seen;
  std::size_t ours = 0;
  for (const BenchRow& row : result.rows) {
    for (const auto& [name, outcome] : row.outcomes) {
      if (outcome.status == Status::ok) continue;
      if (name == kOurName) ++ours;
      if (!seen.insert(name + outcome.detail).second) continue;
      warn(fmt::format("{} on {}: {}: {}", name, row.shape.problem.text(), name_of(outcome.status), outcome.detail));
    }
  }
  if (ours > 0) throw Failure("the model's choice failed on {} of the {} shapes", ours, result.rows.size());
}

void bench_command(const BenchFlags& flags) {
  flags.workload.require_one_source("bench");
  const bool has_no_peer = flags.peers == std::vector<std::string>{"none"};
  if (!has_no_peer && std::ranges::count(flags.peers, "none") > 0) throw InputError("--against: none must stand alone");
  const Model model = model_or_included(flags.model);
  BenchOptions options{
      flags.workload.read(), flags.worker,   flags.device,  has_no_peer ? std::vector<std::string>() : flags.peers,
      flags.timeout,         flags.database, flags.clblast, flags.method.or_else({})};

  const BenchResult result = [&] {
    Progress progress(std::cerr, error_terminal_width);
    return bench(model, options, Catalog(flags.family_dirs), progress);
  }();
  flags.json ? print_json(bench_to_json(result)) : print_bench(result);
  report_failures(result);
}

}  // namespace

void add_bench(CLI::App& app) {
  auto [command, flags] = add_command(app, "bench", "Time a model's choices beside other libraries",
                                      "--model model.json --shapes edge --against clblast,onednn", bench_command);
  add_optional_model(command, flags.model);
  flags.workload.add_to(command);
  flags.workload.add_shape_to(command);
  command
      .add_option("--against", flags.peers,
                  fmt::format("Some of {} and model:FILE, joined by commas; or none (default: the first)",
                              fmt::join(peer_names(), ", ")))
      ->delimiter(',')
      ->type_name("PEER");
  command.add_option("--db", flags.database, "For best-measured: a tuning of these shapes")->type_name("F");
  command
      .add_option("--clblast-configs", flags.clblast.configs,
                  "For clblast-tuned: how many to sweep (default: 100; 30 on a CPU)")
      ->check(at_least_one())
      ->type_name("N");
  command
      .add_option("--clblast-winners", flags.clblast.tuner_files,
                  "For clblast-tuned: JSON files of CLBlast's own tuners")
      ->type_name("F");
  command.add_option("--clblast-db", flags.clblast.database, "For clblast-tuned: keep the sweep here, and reuse it")
      ->type_name("F");
  add_device_option(command, flags.device, "one that the model was tuned on");
  add_method_options(command, flags.method);
  add_family_dir_option(command, flags.family_dirs);
  add_duration_option(command, "--timeout", flags.timeout, "Deadline for one library on one shape (default: 60s)");
  add_worker_option(command, flags.worker);
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
