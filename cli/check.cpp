#include "tuner/check/check.hpp"

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"

namespace gemmsmith::cli {
namespace {

struct CheckFlags {
  CheckOptions options{.worker = {}, .device = {}, .families = {}, .dtypes = {}, .timeout = Seconds(60)};
  std::vector<std::string> dtype_names;
  std::vector<std::filesystem::path> family_dirs;
  bool json = false;
};

Json check_to_json(const CheckResult& result) {
  Json list = Json::array();
  for (const auto& [family, dtype, config, outcome] : result.rows) {
    list.push_back({{"family", family},
                    {"dtype", name_of(dtype)},
                    {"config", config},
                    {"status", name_of(outcome.status)},
                    {"detail", outcome.detail},
                    {"private_bytes", outcome.private_bytes ? Json(*outcome.private_bytes) : Json()},
                    {"device", result.device.name},
                    {"driver", result.device.driver}});
  }
  return list;
}

void print_device(const CheckResult& result) {
  const Device& device = result.device;
  print_table({{"gemmsmith", GEMMSMITH_VERSION},
               {"device", fmt::format("{} ({})", device.name, device.vendor)},
               {"platform", device.platform},
               {"driver", device.driver},
               {"versions", fmt::format("{}; {}", device.version, device.c_version)},
               {"limits", fmt::format("{} compute units, {} MiB, {} KiB of local memory, {} items in a work-group",
                                      device.compute_units, device.global_memory >> 20, device.local_memory >> 10,
                                      device.max_work_group_size)},
               {"clock", result.device_fault ? "not tried" : result.clock_fault.value_or("ok")},
               {"extensions", fmt::format("{}", fmt::join(device.extensions, " "))}},
              "<<");
}

/// A family's types share a line if they are unsupported for one reason.
void print_rows(const std::vector<CheckRow>& all) {
  std::vector<Row> rows{{"family", "dtype", "status", "private", "config"}};
  for (auto row = all.begin(); row != all.end();) {
    const auto& [family, dtype, config, outcome] = *row;
    const auto is_alike = [&](const CheckRow& other) {
      return other.family == row->family && other.config.empty() && other.outcome.detail == row->outcome.detail;
    };
    const auto count = std::ranges::count(all, family, &CheckRow::family);
    const bool is_whole_family = count > 1 && std::ranges::count_if(all, is_alike) == count;
    rows.push_back({family, is_whole_family ? "all" : std::string(name_of(dtype)), std::string(name_of(outcome.status)),
                    outcome.private_bytes ? fmt::format("{} B", *outcome.private_bytes) : "",
                    outcome.status == Status::unsupported ? outcome.detail : config});
    row += is_whole_family ? count : 1;
  }
  print_table(rows, "<<<><");
}

void check_command(const CheckFlags& flags) {
  CheckOptions options = flags.options;
  for (const std::string& name : flags.dtype_names) options.dtypes.insert(parse_data_type(name));
  const CheckResult result = [&] {
    Progress progress(std::cerr, error_terminal_width);
    return check_device(options, Catalog(flags.family_dirs), progress);
  }();
  if (flags.json) {
    print_json(check_to_json(result));
  } else {
    print_device(result);
    std::cout << '\n';
    print_rows(result.rows);
  }
  for (const CheckRow& row : result.rows) {
    if (!row.outcome.has_failed()) continue;
    // With the table, so that a saved output is a whole bug report.
    (flags.json ? std::cerr : std::cout) << fmt::format(
        "\n{} in {}{}: {:.4000}\n", row.config, name_of(row.dtype),
        row.outcome.failed_on ? " on " + row.outcome.failed_on->text() : "", row.outcome.detail);
  }
  if (result.device_fault) throw Failure("{} cannot run kernels: {}", result.device.name, *result.device_fault);
  if (const auto failed = std::ranges::count_if(result.rows, &Outcome::has_failed, &CheckRow::outcome); failed > 0) {
    throw Failure("{} of the {} checks failed", failed, result.rows.size());
  }
  if (std::ranges::none_of(result.rows, [](const CheckRow& row) { return row.outcome.status == Status::ok; })) {
    throw Failure("none of these can run on {}", result.device.name);
  }
}

}  // namespace

void add_check(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "check", "See which families and data types work on a device", "--device 0", check_command);
  add_device_option(command, flags.options.device);
  command.add_option("--family", flags.options.families, "Only these, joined by commas")
      ->delimiter(',')
      ->type_name("NAME");
  command.add_option("--dtype", flags.dtype_names, "Only these, joined by commas")->delimiter(',')->type_name("T");
  add_family_dir_option(command, flags.family_dirs);
  add_jobs_option(command, flags.options.jobs);
  add_duration_option(command, "--timeout", flags.options.timeout, "Deadline for one build or one run (default: 60s)");
  add_worker_option(command, flags.options.worker);
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
