// gemmsmith: the command line. It never loads OpenCL; gemmsmith-worker does.

#include <csignal>
#include <iostream>

#include "cli/commands.hpp"
#include "support/error.hpp"

namespace gemmsmith::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

int run_command_line(int argc, char** argv) {
  CLI::App app("Tunes OpenCL GEMM kernels on a device, and turns the timings into a C++ selector.", "gemmsmith");
  app.set_version_flag("--version", GEMMSMITH_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Start with:\n  gemmsmith run --shapes edge --out results");
  for (const auto add :
       {add_devices, add_check, add_run, add_tune, add_fit, add_generate, add_precompile, add_query, add_bench,
        add_families, add_time, add_source, add_shapes, add_import, add_export, add_merge, add_report, add_compare}) {
    add(app);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadUsage;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kBadUsage;
  }
  if (!std::cout.flush()) throw Failure("cannot write to standard output");
  return 0;
}

}  // namespace
}  // namespace gemmsmith::cli

int main(int argc, char** argv) try {
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes is then an error like a full disk
  return gemmsmith::cli::run_command_line(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "gemmsmith: " << error.what() << '\n';
  const bool is_bad_input = dynamic_cast<const gemmsmith::InputError*>(&error) != nullptr;
  return is_bad_input ? gemmsmith::cli::kBadUsage : gemmsmith::cli::kFailure;
}
