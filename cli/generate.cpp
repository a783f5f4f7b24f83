#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "codegen/cpp/header.hpp"
#include "codegen/mlgo/mlgo.hpp"
#include "heuristics/model/model_file.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace gemmsmith::cli {
namespace {

struct GenerateFlags {
  std::filesystem::path model, out;
  std::string format = "cpp";
  std::string name_space;
  std::string mlgo_target;
};

void generate_command(const GenerateFlags& flags) {
  check_output(flags.out, flags.model);
  if (flags.format == "cpp" && !flags.mlgo_target.empty()) throw InputError("--mlgo-target needs --format mlgo");
  const Model model = read_model(flags.model);
  if (flags.format == "cpp") return write_file(flags.out, cpp_header(model, flags.name_space));
  const MlgoFile file = mlgo_file(model, flags.mlgo_target);
  for (const std::string& note : file.left_out) warn(note);
  write_file(flags.out, file.text);
}

}  // namespace

void add_generate(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "generate", "Write a model as a C++ header, or for Arm Compute Library",
                  "--model model.json --out selector.hpp --namespace my_app::gemm", generate_command);
  command.add_option("--model", flags.model, "A model from `fit`")->required()->type_name("F");
  command.add_option("--out", flags.out, "The file to write")->required()->type_name("F");
  command.add_option("--format", flags.format, "What to write (default: cpp)")
      ->check(CLI::IsMember({"cpp", "mlgo"}).description(""))
      ->type_name("cpp|mlgo");
  command
      .add_option("--mlgo-target", flags.mlgo_target,
                  "The GPU that an .mlgo file is for, such as g710 (default: each device's own)")
      ->type_name("GPU");
  add_namespace_option(command, flags.name_space);
}

}  // namespace gemmsmith::cli
