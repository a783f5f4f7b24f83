// The subcommands. Each file declares one command's flags, calls the module that does the work, and prints.
#pragma once

#include <CLI/CLI.hpp>

namespace gemmsmith::cli {

void add_devices(CLI::App& app);
void add_check(CLI::App& app);
void add_run(CLI::App& app);
void add_tune(CLI::App& app);
void add_fit(CLI::App& app);
void add_generate(CLI::App& app);
void add_precompile(CLI::App& app);
void add_query(CLI::App& app);
void add_audit(CLI::App& app);
void add_bench(CLI::App& app);
void add_families(CLI::App& app);
void add_time(CLI::App& app);
void add_source(CLI::App& app);
void add_shapes(CLI::App& app);
void add_import(CLI::App& app);
void add_export(CLI::App& app);
void add_merge(CLI::App& app);
void add_report(CLI::App& app);
void add_compare(CLI::App& app);

/// Adds a subcommand that fills a `Flags` and passes it to `execute`. The flags live as long as the app.
template <typename Flags>
std::pair<CLI::App&, Flags&> add_command(CLI::App& app, const std::string& name, const std::string& description,
                                         const std::string& example, void (*execute)(const Flags&)) {
  auto flags = std::make_shared<Flags>();
  CLI::App* command = app.add_subcommand(name, description);
  command->footer("Example:\n  gemmsmith " + name + " " + example);
  command->callback([flags, execute] { execute(*flags); });
  return {*command, *flags};
}

}  // namespace gemmsmith::cli
