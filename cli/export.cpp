#include "database/export.hpp"

#include <iostream>

#include "cli/commands.hpp"

namespace gemmsmith::cli {
namespace {

struct ExportFlags {
  std::filesystem::path database;
};

void export_command(const ExportFlags& flags) {
  Database database(flags.database, Database::Access::read);
  export_csv(database, std::cout);
}

}  // namespace

void add_export(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "export", "Print every measurement as CSV", "--db timings.db > timings.csv", export_command);
  command.add_option("--db", flags.database, "The timings")->required()->type_name("F");
}

}  // namespace gemmsmith::cli
