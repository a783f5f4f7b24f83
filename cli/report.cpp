#include "cli/report.hpp"

#include "acl/mlgo_model.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "heuristics/selector/model_file.hpp"
#include "report/page/report.hpp"

namespace gemmsmith::cli {
namespace {

void report_command(const ReportFiles& files) {
  check_output(files.out, files.database);
  check_output(files.out, model_file_at(files.model));
  const Model model = load_model(files.model);
  write_report(model, current_timings(files.database), files);
}

}  // namespace

void write_report(const Model& model, const std::vector<Timings>& all, const ReportFiles& files) {
  std::vector<ReportSection> sections;
  for (const TunedTree& selector : model.selectors) {
    const std::string device = stored_name(selector.device, all);
    const auto timings = std::ranges::find_if(all, [&](const Timings& each) {
      const bool is_its_device = model.is_of_library() ? stand_in_name(model, each.device) == selector.device.name
                                                       : each.device.name == device;
      return is_its_device && each.dtype == selector.dtype;
    });
    if (auto assessment = timings != all.end() ? assess(selector, *timings) : std::nullopt) {
      sections.push_back({selector, timings->device, std::move(*assessment)});
    } else {
      warn(fmt::format("{} has no time of the choices for {} on {}", files.database.string(), name_of(selector.dtype),
                       selector.device.name));
    }
  }
  if (sections.empty()) {
    throw InputError("{}: has no timings for any tree of {}", files.database.string(), files.model.string());
  }
  write_output(files.out, html_report(sections));
}

void add_report(CLI::App& app) {
  auto [command, files] = add_command(app, "report", "Write an HTML page on how well a model does",
                                      "--db timings.db --model model.json --out report.html", report_command);
  command.add_option("--db", files.database, "The timings")->required()->type_name("F");
  command.add_option("--model", files.model, kModelHelp)->required()->type_name("F");
  command.add_option("--out", files.out, "The page to write, or - for standard output")->required()->type_name("F");
}

}  // namespace gemmsmith::cli
