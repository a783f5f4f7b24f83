#include "database/merge.hpp"

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "database/reader.hpp"
#include "support/files.hpp"

namespace gemmsmith::cli {
namespace {

struct MergeFlags {
  std::vector<std::filesystem::path> sources;
  std::filesystem::path database;
  bool json = false;
};

void merge_command(const MergeFlags& flags) {
  // Nothing is created or changed for a source that cannot be read.
  for (const std::filesystem::path& path : flags.sources) {
    Database source(path, Database::Access::read);
    read_timings(source);
  }
  if (flags.database.has_parent_path()) make_folder(flags.database.parent_path());
  Database target(flags.database, Database::Access::write);
  if (const auto& migration = target.migration()) warn(*migration);
  const std::vector<Merged> merged = merge_databases(flags.sources, target);
  for (const std::string& note : superseded_timings(target)) warn(note);

  Json list = Json::array();
  std::vector<Row> rows{{"database", "measurements", "new"}};
  for (std::size_t i = 0; i < merged.size(); ++i) {
    const std::string name = flags.sources[i].string();
    list.push_back({{"database", name}, {"measurements", merged[i].measurements}, {"new", merged[i].added}});
    rows.push_back({name, std::to_string(merged[i].measurements), std::to_string(merged[i].added)});
  }
  flags.json ? print_json(list) : print_table(rows, "<>>");
}

}  // namespace

void add_merge(CLI::App& app) {
  auto [command, flags] = add_command(app, "merge", "Add other databases to one, such as those of shards",
                                      "shard-*.db --db timings.db", merge_command);
  command.add_option("databases", flags.sources, "The databases to read")->required()->type_name("F");
  command.add_option("--db", flags.database, "The database to create or add to")->required()->type_name("F");
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
