#include "acl/gpus.hpp"
#include "acl/mlgo_export.hpp"
#include "acl/source_export.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "codegen/cpp/header.hpp"
#include "heuristics/selector/model_file.hpp"
#include "support/error.hpp"

namespace gemmsmith::cli {
namespace {

struct GenerateFlags {
  std::filesystem::path model, out;
  std::string format;
  std::string name_space;
  std::string target;
};

void generate_command(const GenerateFlags& flags) {
  check_output(flags.out, model_file_at(flags.model));
  const bool names_mlgo = flags.out.extension() == ".mlgo";
  const char* usual = names_mlgo ? "mlgo" : "cpp";
  const std::string format = flags.format.empty() ? usual : flags.format;
  if (format == "cpp" && !flags.target.empty()) throw InputError("--mlgo-target needs --format mlgo or acl");
  if (format != "mlgo" && names_mlgo) warn("this writes C++; --format mlgo writes an .mlgo file");
  const Model model = load_model(flags.model);
  if (format == "cpp") return write_output(flags.out, cpp_header(model, flags.name_space));
  const AclFile file = (format == "mlgo" ? mlgo_file : acl_source)(model, flags.target);
  for (const std::string& note : file.warnings) warn(note);
  write_output(flags.out, file.text);
}

}  // namespace

void add_generate(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "generate", "Write a model as a C++ header, or for Arm Compute Library",
                  "--model model.json --out selector.hpp --namespace my_app::gemm", generate_command);
  command.add_option("--model", flags.model, kModelHelp)->required()->type_name("F");
  command.add_option("--out", flags.out, "The file to write, or - for standard output")->required()->type_name("F");
  command
      .add_option("--format", flags.format,
                  "A header, or for Arm Compute Library its source or the file that it loads (default: cpp, or mlgo "
                  "for an .mlgo file)")
      ->check(CLI::IsMember({"cpp", "acl", "mlgo"}).description(""))
      ->type_name("cpp|acl|mlgo");
  const auto store_target = [&target = flags.target](const std::string& text) {
    if (!text.empty()) parse_acl_gpu(text);
    target = text;
  };
  add_parsed_option(command, "--mlgo-target",
                    "The GPU that the library's formats are for, such as g710 (default: each device's own)",
                    store_target)
      ->type_name("GPU");
  add_namespace_option(command, flags.name_space);
}

}  // namespace gemmsmith::cli
