#include "codegen/cpp_header.hpp"
#include "heuristics/model_file.hpp"
#include "kernels/spec/files.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/output.hpp"

namespace gemmsmith::cli {
namespace {

struct GenerateFlags {
  std::filesystem::path model, out;
  std::string format = "cpp";
  std::string name_space = kDefaultNamespace;
};

void generate_command(const GenerateFlags& flags) {
  check_output(flags.out, flags.model);
  write_file(flags.out, cpp_header(read_model(flags.model), flags.name_space));
}

}  // namespace

void add_generate(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "generate", "Write a model as a C++ header",
                  "--model model.json --out selector.hpp --namespace my_app::gemm", generate_command);
  command.add_option("--model", flags.model, "A model from `fit`")->required()->type_name("F");
  command.add_option("--out", flags.out, "The file to write")->required()->type_name("F");
  command.add_option("--format", flags.format, "What to write")->check(CLI::IsMember({"cpp"}))->type_name("");
  command.add_option("--namespace", flags.name_space, "The header's namespace (default: gemm_selector)")
      ->type_name("NS");
}

}  // namespace gemmsmith::cli
