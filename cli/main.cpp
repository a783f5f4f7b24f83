// gemmsmith: the command line. It never loads OpenCL; gemmsmith-worker does.

#include <algorithm>
#include <csignal>
#include <iostream>
#include <numeric>

#include "cli/commands.hpp"
#include "support/error.hpp"

namespace gemmsmith::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

/// How many letters have to be added, removed or replaced.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      diagonal =
          std::exchange(row[i + 1], std::min({row[i] + 1, row[i + 1] + 1, diagonal + (letter == to[i] ? 0 : 1)}));
    }
  }
  return row.back();
}

void require_command(const CLI::App& app, const std::string& word) {
  const auto distance = [&](const CLI::App* command) {
    const std::string& name = command->get_name();
    const bool is_prefix = name != word && word.size() > 2 && (name.starts_with(word) || word.starts_with(name));
    return is_prefix ? 1 : edit_distance(word, name);
  };
  const CLI::App* nearest = std::ranges::min(app.get_subcommands({}), {}, distance);
  if (distance(nearest) == 0) return;
  const std::string hint = distance(nearest) <= 2 ? fmt::format(" Did you mean '{}'?", nearest->get_name()) : "";
  throw InputError("there is no command '{:.40}'.{} `gemmsmith help` lists them", word, hint);
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Tunes OpenCL GEMM kernels on a device, and turns the timings into a C++ selector.", "gemmsmith");
  app.set_version_flag("--version", GEMMSMITH_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Start with:\n  gemmsmith run --shapes edge --out results\n\n`gemmsmith help COMMAND` lists its options.");
  for (const auto add : {add_devices, add_check, add_run, add_tune, add_fit, add_generate, add_precompile, add_query,
                         add_audit, add_bench, add_families, add_time, add_source, add_shapes, add_import, add_export,
                         add_merge, add_report, add_compare}) {
    add(app);
  }
  std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (!words.empty() && !words.front().starts_with('-')) require_command(app, words.front());
  try {
    app.parse(std::vector(words.rbegin(), words.rend()));  // CLI11 takes them from the back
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
