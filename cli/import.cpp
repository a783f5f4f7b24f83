#include "database/import/import.hpp"

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "database/import/timing_file.hpp"
#include "database/reader.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "workloads/workload.hpp"

namespace gemmsmith::cli {
namespace {

struct ImportFlags {
  std::vector<std::filesystem::path> tables;
  std::filesystem::path database;
  ImportOptions options;
  std::string dtype = "f32";
  std::vector<std::filesystem::path> family_dirs;
  bool json = false;
};

/// By file, device and data type.
using Tallies = std::map<std::tuple<std::string, std::string, DataType>, ImportTally>;

void print_tallies(const Tallies& tallies, bool as_json) {
  Json list = Json::array();
  std::vector<Row> rows{{"file", "device", "dtype", "shapes", "configurations", "measurements", "failures", "new"}};
  for (const auto& [key, tally] : tallies) {
    const auto& [file, device, dtype] = key;
    list.push_back({{"file", file},
                    {"device", device},
                    {"dtype", name_of(dtype)},
                    {"shapes", tally.shapes.size()},
                    {"configs", tally.configs.size()},
                    {"measurements", tally.measurements},
                    {"failures", tally.failures},
                    {"new", tally.added}});
    rows.push_back({file, device, std::string(name_of(dtype)), std::to_string(tally.shapes.size()),
                    std::to_string(tally.configs.size()), std::to_string(tally.measurements),
                    std::to_string(tally.failures), std::to_string(tally.added)});
  }
  as_json ? print_json(list) : print_table(rows, "<<<>>>>>");
}

void import_command(const ImportFlags& flags) {
  const Catalog catalog(flags.family_dirs);
  const ImportOptions options{std::string(trimmed(flags.options.device, " \t\r\n")),
                              flags.options.driver,
                              parse_data_type(flags.dtype),
                              flags.options.compute_units,
                              &catalog,
                              flags.options.sizes};
  // A first reading finds a fault in any file before the database is touched. A pipe can be read only once.
  for (const std::filesystem::path& table : flags.tables) {
    std::error_code ignored;
    if (!std::filesystem::is_other(table, ignored)) read_timing_parts(table, options, [](const auto&) {});
  }

  if (flags.database.has_parent_path()) make_folder(flags.database.parent_path());
  Database database(flags.database, Database::Access::write);
  if (const auto& migration = database.migration()) warn(*migration);
  Tallies tallies;
  for (const std::filesystem::path& table : flags.tables) {
    ImportedFile file = import_file(database, table, options);
    std::ranges::for_each(file.notes, warn);
    for (auto& [key, tally] : file.tallies) tallies.try_emplace({table, key.first, key.second}, std::move(tally));
  }
  for (const std::string& note : superseded_timings(database)) warn(note);
  print_tallies(tallies, flags.json);
}

}  // namespace

void add_import(CLI::App& app) {
  auto [command, flags] = add_command(app, "import", "Add timings that were measured elsewhere",
                                      "table.csv --db timings.db --device Mali-G710", import_command);
  command
      .add_option("tables", flags.tables, "Long or wide CSV, an export, or JSON from CLBlast's tuners or Kernel Tuner")
      ->required()
      ->type_name("TABLE");
  command.add_option("--db", flags.database, "The database to create or add to")->required()->type_name("F");
  command
      .add_option("--device", flags.options.device,
                  "Its CL_DEVICE_NAME (default: from the table, else the file's name)")
      ->type_name("NAME");
  command.add_option("--driver", flags.options.driver, "Its driver, which keeps the timings apart from other drivers'")
      ->type_name("VERSION");
  command.add_option("--dtype", flags.dtype, "The data type, for rows that name none (default: f32)")->type_name("T");
  add_compute_units_option(command, flags.options.compute_units);
  add_family_dir_option(command, flags.family_dirs);
  add_parsed_option(command, "--shape", "What a cache file of Kernel Tuner was timed on (default: its problem_size)",
                    [&sizes = flags.options.sizes](const std::string& text) { sizes = parse_shape(text); })
      ->type_name("MxNxK[xB]");
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
