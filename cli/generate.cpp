#include "acl/gpus.hpp"
#include "acl/matmul_export.hpp"
#include "acl/mlgo_export.hpp"
#include "acl/source_export.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "codegen/source/selector.hpp"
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

std::string usual_format(const std::filesystem::path& out) {
  return out.extension() == ".mlgo" ? "mlgo" : out.extension() == ".py" ? "python" : "cpp";
}

void generate_command(const GenerateFlags& flags) {
  static const std::map<std::string, Language> languages{
      {"cpp", Language::cpp}, {"c", Language::c}, {"python", Language::python}};
  static const std::map<std::string, AclFile (*)(const Model&, const std::string&)> of_library{
      {"mlgo", mlgo_file}, {"acl", acl_source}, {"acl-matmul", acl_matmul_tables}};
  check_output(flags.out, model_file_at(flags.model));
  const std::string usual = usual_format(flags.out);
  const std::string format = flags.format.empty() ? usual : flags.format;
  const auto language = languages.find(format);
  if (language != languages.end() && !flags.target.empty()) {
    throw InputError("--mlgo-target needs --format mlgo, acl or acl-matmul");
  }
  if (format != usual && usual != "cpp") {
    warn(fmt::format("this writes the format {}; --format {} writes what {} files hold", format, usual,
                     flags.out.extension().string()));
  }
  const Model model = load_model(flags.model);
  if (language != languages.end()) {
    return write_output(flags.out, selector_source(model, flags.name_space, language->second));
  }
  const AclFile file = of_library.at(format)(model, flags.target);
  for (const std::string& note : file.warnings) warn(note);
  write_output(flags.out, file.text);
}

}  // namespace

void add_generate(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "generate", "Write a model as C++, C or Python, or for Arm Compute Library",
                  "--model model.json --out selector.hpp --namespace my_app::gemm", generate_command);
  command.add_option("--model", flags.model, kModelHelp)->required()->type_name("F");
  command.add_option("--out", flags.out, "The file to write, or - for standard output")->required()->type_name("F");
  command
      .add_option("--format", flags.format,
                  "A selector, or for Arm Compute Library its GEMM source, its MatMul tables or the file that it loads "
                  "(default: cpp, python for a .py file, mlgo for an .mlgo file)")
      ->check(CLI::IsMember({"cpp", "c", "python", "acl", "acl-matmul", "mlgo"}).description(""))
      ->type_name("cpp|c|python|acl|acl-matmul|mlgo");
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
