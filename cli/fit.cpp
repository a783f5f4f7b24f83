#include "cli/fit.hpp"

#include <iostream>
#include <nlohmann/json.hpp>

#include "acl/fit_target.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "codegen/summary.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/fit_model.hpp"
#include "heuristics/fit/gaps.hpp"
#include "heuristics/selector/model_file.hpp"

namespace gemmsmith::cli {
namespace {

const std::map<std::string, std::function<FitTarget()>> kTargets{
    {"cpp", [] { return FitTarget(); }}, {"acl", acl_source_target}, {"mlgo", mlgo_target}};

struct FitCommandFlags {
  FitFlags fit;
  std::filesystem::path database, out;
  std::string driver;
  std::vector<std::string> families;
  bool json = false;
};

void fit_command(const FitCommandFlags& flags) {
  check_output(flags.out, flags.database);
  const Model model =
      flags.fit.fit(of_families(current_timings(flags.database, flags.driver), flags.families), flags.database);
  write_output(flags.out, model_text(model));
  if (is_standard_output(flags.out)) return;  // the model has the scores
  flags.json ? print_json(fit_to_json(model)) : print_fit(model);
}

}  // namespace

void FitFlags::add_to(CLI::App& command) {
  command
      .add_option("--max-kernels", options.max_kernels,
                  "Most configurations in a tree (default: 24 on a GPU and 12 on a CPU; 8 without cost formulas)")
      ->check(at_least_one())
      ->type_name("N");
  command.add_option("--max-leaves", options.max_leaves, "Most leaves in a tree (default: 64)")
      ->check(at_least_one())
      ->type_name("N");
  command
      .add_option_function<std::string>(
          "--objective",
          [this](const std::string& name) { options.objective = name == "time" ? Objective::time : Objective::ratio; },
          "ratio counts each call alike; time minimises the total time (default: ratio)")
      ->check(CLI::IsMember({"ratio", "time"}).description(""))
      ->type_name("ratio|time");
  command
      .add_option_function<std::string>(
          "--form",
          [this](const std::string& name) { options.form = name == "auto" ? Form::automatic : Form::thresholds; },
          "auto lets a leaf choose by predicted time; thresholds has one choice in each (default: auto)")
      ->check(CLI::IsMember({"auto", "thresholds"}).description(""))
      ->type_name("auto|thresholds");
  command
      .add_option_function<std::string>(
          "--for", [this](const std::string& format) { options.target = kTargets.at(format)(); },
          "The format to come. acl and mlgo use only what Arm Compute Library has (default: cpp)")
      ->check(CLI::IsMember({"cpp", "acl", "mlgo"}).description(""))
      ->type_name("cpp|acl|mlgo");
  command
      .add_option("--fallback", fallback,
                  "The choice where no tuned one is legal (default: an untuned native, or none for external and "
                  "imported families)")
      ->check(not_empty())
      ->type_name("CONFIG|none");
  command
      .add_option(
          "--previous", previous,
          "Keep each part of this model's trees, unless the timings show a gain (default for run: its folder's model)")
      ->check(not_empty())
      ->type_name("MODEL|none");
  command.add_option("--origin", origin, "Where the timings came from, for the model and its header")
      ->type_name("TEXT");
}

std::optional<Model> FitFlags::previous_model() const {
  return previous.empty() || previous == "none" ? std::nullopt : std::optional(read_model(previous));
}

Model FitFlags::fit(const std::vector<Timings>& all, const std::filesystem::path& database) const {
  Model model = fit_model(all, options, {fallback, previous_model()});
  const char* lack = options.target.runnable
                         ? "valid timing of a kernel that Arm Compute Library would run, with all of its parameters "
                           "(see docs/acl.md; an .mlgo file cannot choose `native` in floats)"
                         : "valid timing";
  if (model.selectors.empty()) throw Failure("{}: holds no {}", database.string(), lack);
  for (const Timings& timings : all) {
    const auto has_work = [](const auto& entry) { return entry.second.cut || !entry.second.cuts.empty(); };
    if (timings.device.compute_units == 0 && timings.shapes.size() >= kFit.least_rows &&
        std::ranges::any_of(timings.families, has_work)) {
      warn(fmt::format(
          "the compute units of {} are unknown, which makes its cost formulas worse; import it with --compute-units",
          timings.device.name));
    }
    if (const auto pattern = pattern_in_gaps(timings)) warn(*pattern);
    if (model.selector_for(timings.device.name, timings.dtype) != nullptr) continue;
    warn(fmt::format("{} on {} has no {}, and gets no tree", name_of(timings.dtype), timings.device.name, lack));
  }
  for (TunedTree& selector : model.selectors) {
    selector.evidence.origin = origin;
    if (!selector.evidence.is_beyond_limits) continue;
    warn(fmt::format(
        "the tree for {} on {} goes beyond the limits: within them, some shape would get a configuration that "
        "cannot run it, or that failed there",
        name_of(selector.dtype), selector.device.name));
  }
  return model;
}

std::vector<Timings> of_families(std::vector<Timings> all, const std::vector<std::string>& names) {
  if (names.empty()) return all;
  std::set<std::string> stored;
  for (const Timings& timings : all) {
    for (const auto& entry : timings.families) stored.insert(entry.first);
  }
  if (std::ranges::none_of(names, [&](const std::string& name) { return stored.contains(name); })) {
    throw InputError("--family: there are no timings of {}, but only of {}", fmt::join(names, ", "),
                     fmt::join(stored, ", "));
  }
  for (const std::string& name : names) {
    if (!stored.contains(name)) warn(fmt::format("--family: there are no timings of {}", name));
  }
  for (Timings& timings : all) timings = timings.with_families(names);
  return all;
}

void print_fit(const Model& model) {
  for (const TunedTree& selector : model.selectors) {
    std::cout << fmt::format("{}, {}\n  {}\n", selector.device.name, name_of(selector.dtype),
                             fmt::join(summary_lines(selector), "\n  "));
  }
}

Json fit_to_json(const Model& model) {
  Json list = Json::array();
  for (const TunedTree& selector : model.selectors) {
    list.push_back({{"device", selector.device.name},
                    {"dtype", name_of(selector.dtype)},
                    {"kernels", selector.tree.kernel_count()},
                    {"leaves", selector.tree.leaf_count()}});
    list.back().update(evidence_to_json(selector.evidence));
  }
  return list;
}

void add_fit(CLI::App& app) {
  auto [command, flags] = add_command(app, "fit", "Fit a decision tree for each device and data type",
                                      "--db timings.db --out model.json --max-kernels 4", fit_command);
  command.add_option("--db", flags.database, "The timings")->required()->type_name("F");
  command.add_option("--out", flags.out, "The model to write, or - for standard output")->required()->type_name("F");
  flags.fit.add_to(command);
  add_packings_option(command, flags.fit.options.max_packings);
  command.add_option("--family", flags.families, "Choose only among these kernel families, joined by commas")
      ->delimiter(',')
      ->type_name("NAME");
  command.add_option("--driver", flags.driver, "Use only this driver's timings (default: each device's latest)")
      ->type_name("VERSION");
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
