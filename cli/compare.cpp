#include "report/compare.hpp"

#include <charconv>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "database/database.hpp"
#include "heuristics/selector/model_file.hpp"
#include "support/text.hpp"

namespace gemmsmith::cli {
namespace {

struct CompareFlags {
  std::filesystem::path before, after, database;
  double tolerance = 0.05;
  bool json = false;
};

double parse_tolerance(const std::string& text) {
  double percent = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), percent);
  const bool is_in_range = percent >= 0 && percent < 1e6;
  // A bare 0.5 could be a share or a percentage.
  if (error == std::errc() && is_in_range && (end == std::string_view("%") || text == "0")) return percent / 100;
  throw InputError("'{}' is not a percentage such as 5%", text);
}

std::vector<Comparison> compare_databases(const CompareFlags& flags) {
  const std::vector<Timings> before = current_timings(flags.before);
  return compare_tunings(before, current_timings(flags.after), flags.tolerance);
}

std::vector<Comparison> compare_model_files(const CompareFlags& flags) {
  const Model before = load_model(flags.before);
  const Model after = load_model(flags.after);
  if (flags.database.empty()) throw InputError("two models are compared on timings; give --db");
  return compare_models(before, after, current_timings(flags.database), flags.tolerance);
}

std::string verdict_of(const Change& change) {
  if (std::isinf(change.ratio)) return "fails";
  if (change.ratio == 0) return "works";
  return change.is_regression() ? "slower" : "faster";
}

std::string change_text(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

void print_regions(const std::vector<ChangedRegion>& regions) {
  constexpr std::size_t kShown = 20;
  if (regions.empty()) return;
  std::vector<Row> rows{{"share", "time", "pairs", "region"}};
  double share = 0;
  for (std::size_t i = 0; i < regions.size(); ++i) {
    const ChangedRegion& region = regions[i];
    share += region.share;
    if (i >= kShown) continue;
    const std::string time = !region.ratio               ? "unknown"
                             : std::isinf(*region.ratio) ? "untimed"
                                                         : (region.pairs == 0 ? "~" : "") + change_text(*region.ratio);
    const auto name = [](const std::string& config) { return config.empty() ? "no choice" : config; };
    rows.push_back({percent(region.share), time, std::to_string(region.pairs), region.where});
    rows.push_back(
        {"", "", "",
         fmt::format("  as on {}: {} -> {}", region.example.text(), name(region.before), name(region.after))});
  }
  std::cout << fmt::format("The choice changed in {}, with {} of the shapes tried{}:\n",
                           counted(regions.size(), "region"), percent(share),
                           regions.size() > kShown ? "; --json has them all" : "");
  print_table(rows, ">>><");
}

void print_comparison(const Comparison& comparison) {
  const auto time = [](std::optional<double> us) { return us ? fmt::format("{:.1f}", *us) : ""; };
  if (comparison.shapes == 0 && comparison.changes.empty()) {
    return warn(fmt::format("{} on {} has no shape with a result on both sides", name_of(comparison.dtype),
                            comparison.old_device));
  }
  const bool is_renamed = comparison.old_device != comparison.new_device;
  std::cout << fmt::format("{}{}, {}: the time on {} changed by {} (geomean); {}\n", comparison.old_device,
                           is_renamed ? " -> " + comparison.new_device : "", name_of(comparison.dtype),
                           counted(comparison.shapes, "shape"), change_text(comparison.ratio),
                           comparison.noise > 0 ? fmt::format("the noise is {:.1f}%", 100 * comparison.noise)
                                                : "there is too little to tell the noise");
  if (comparison.swing > 0.1) {
    std::cout << fmt::format(
        "The device's speed moved by {:.2f}x within a tuning, so a single shape must change by more than that\n",
        std::exp(comparison.swing));
  }
  if (comparison.left_out > 0) {
    std::cout << fmt::format("Left out: {} without a result on both sides\n", counted(comparison.left_out, "shape"));
  }
  print_regions(comparison.regions);
  std::vector<Row> rows{{"", "time", "old us", "new us", "pairs", "of", ""}};
  for (const Change& change : comparison.changes) {
    rows.push_back({verdict_of(change), std::isnormal(change.ratio) ? change_text(change.ratio) : "",
                    time(change.old_us), time(change.new_us), std::to_string(change.pairs),
                    std::string(name_of(change.kind)),
                    change.subject + (change.detail.empty() ? "" : ": " + change.detail)});
  }
  if (rows.size() > 1) return print_table(rows, "<>>>><<");
  std::cout << "No change goes beyond both the noise and the tolerance\n";
}

Json comparison_to_json(const Comparison& comparison) {
  const auto or_null = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  Json changes = Json::array();
  for (const Change& change : comparison.changes) {
    changes.push_back({{"kind", name_of(change.kind)},
                       {"subject", change.subject},
                       {"verdict", verdict_of(change)},
                       {"ratio", std::isnormal(change.ratio) ? Json(change.ratio) : Json()},
                       {"pairs", change.pairs},
                       {"old_us", or_null(change.old_us)},
                       {"new_us", or_null(change.new_us)},
                       {"detail", change.detail}});
  }
  Json json = {{"old_device", comparison.old_device},
               {"new_device", comparison.new_device},
               {"dtype", name_of(comparison.dtype)},
               {"shapes", comparison.shapes},
               {"left_out", comparison.left_out},
               {"ratio", comparison.ratio},
               {"noise", comparison.noise},
               {"swing", std::exp(comparison.swing)},
               {"changes", changes}};
  json["regions"] = Json::array();
  for (const ChangedRegion& region : comparison.regions) {
    json["regions"].push_back({{"where", region.where},
                               {"example", region.example},
                               {"old_config", region.before},
                               {"new_config", region.after},
                               {"share", region.share},
                               {"pairs", region.pairs},
                               {"ratio", std::isnormal(region.ratio.value_or(0)) ? or_null(region.ratio) : Json()},
                               {"untimed", std::isinf(region.ratio.value_or(0))}});
  }
  if (comparison.method) json.update(method_to_json(*comparison.method));
  return json;
}

void compare_command(const CompareFlags& flags) {
  const bool has_database = is_database_file(flags.before) || is_database_file(flags.after);
  if (has_database && !flags.database.empty()) throw InputError("--db is for comparing two models");
  const std::vector<Comparison> comparisons = has_database ? compare_databases(flags) : compare_model_files(flags);
  // A gate that compared nothing must not pass.
  if (std::ranges::all_of(comparisons,
                          [](const Comparison& each) { return each.shapes == 0 && each.changes.empty(); })) {
    throw InputError("{} and {} have no shape in common with a result, on one device and in one data type",
                     flags.before.string(), flags.after.string());
  }
  std::size_t regressions = 0;
  Json list = Json::array();
  for (const Comparison& comparison : comparisons) {
    regressions += to_size(std::ranges::count_if(comparison.changes, &Change::is_regression));
    flags.json ? list.push_back(comparison_to_json(comparison)) : print_comparison(comparison);
  }
  if (flags.json) print_json({{"regressions", regressions}, {"comparisons", list}});
  if (regressions > 0) throw Failure("{}", counted(regressions, "regression"));
}

}  // namespace

void add_compare(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "compare", "List what changed between two databases or two models; exit 1 on a regression",
                  "old/timings.db new/timings.db --tolerance 10%", compare_command);
  command.add_option("old", flags.before, "A database or a model")->required()->type_name("F");
  command.add_option("new", flags.after, "Another of the same kind")->required()->type_name("F");
  command.add_option("--db", flags.database, "For two models: the timings to judge them on")->type_name("F");
  add_parsed_option(command, "--tolerance", "The largest change that does not count (default: 5%)",
                    [&tolerance = flags.tolerance](const std::string& text) { tolerance = parse_tolerance(text); })
      ->type_name("PERCENT");
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
