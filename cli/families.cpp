#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "kernels/catalog.hpp"

namespace gemmsmith::cli {
namespace {

struct FamiliesFlags {
  std::string name;
  std::vector<std::filesystem::path> family_dirs;
  bool json = false;
};

std::string as_written(const Json& value) { return value.is_string() ? value.get<std::string>() : json_text(value); }

/// Descriptions and definitions are for people only, so they come from the manifest as it was written.
Json family_to_json(const Family& family) {
  const Json manifest = parse_json(family.files.manifest);
  Json json = {{"name", family.name},
               {"description", as_written(manifest.value("description", Json("")))},
               {"revision", family.revision},
               {"swept_by_default", family.swept_by_default},
               {"let", manifest.value("let", Json::object())}};
  for (const char* list : {"dtypes", "parameters", "rules", "hints", "starts"}) json[list] = Json::array();
  for (const DataType dtype : family.dtypes) json["dtypes"].push_back(name_of(dtype));
  for (const Parameter& parameter : family.parameters) {
    const Json& written = manifest["parameters"][parameter.name];
    json["parameters"].push_back({{"name", parameter.name},
                                  {"values", parameter.values},
                                  {"default", parameter.usual},
                                  {"when", as_written(written.value("when", Json("")))},
                                  {"description", as_written(written.value("description", Json("")))}});
  }
  for (const Rule& rule : family.rules) json["rules"].push_back(rule.text);
  for (const Rule& hint : family.hints) json["hints"].push_back(hint.text);
  for (const Start& start : family.starts) json["starts"].push_back(family.nearest_allowed(start.config).text);
  return json;
}

void print_list(std::string_view heading, const std::vector<std::string>& lines) {
  if (!lines.empty()) std::cout << fmt::format("\n{}:\n  {}\n", heading, fmt::join(lines, "\n  "));
}

void print_family(const Json& family) {
  std::cout << fmt::format("{}: {}\nData types: {}\n\n", as_written(family["name"]), as_written(family["description"]),
                           fmt::join(family["dtypes"].get<std::vector<std::string>>(), ", "));
  std::vector<Row> rows{{"parameter", "values, the default first", "meaning"}};
  for (const Json& parameter : family["parameters"]) {
    const std::string when = parameter["when"];
    rows.push_back({parameter["name"],
                    fmt::format("{}", fmt::join(parameter["values"].get<std::vector<std::int64_t>>(), " ")),
                    as_written(parameter["description"]) + (when.empty() ? "" : fmt::format(" (only if {})", when))});
  }
  print_table(rows, "<<<");
  print_list("Rules, which must all hold", family["rules"]);
  print_list("Hints, to which the search keeps", family["hints"]);
  std::vector<std::string> definitions;
  for (const auto& each : family["let"].items()) definitions.push_back(each.key() + " = " + as_written(each.value()));
  print_list("Where", definitions);
  print_list("Starting points, each for some devices", family["starts"]);
}

void families_command(const FamiliesFlags& flags) {
  const Catalog catalog(flags.family_dirs);
  if (!flags.name.empty()) {
    const Json family = family_to_json(catalog.at(flags.name));
    return flags.json ? print_json(family) : print_family(family);
  }
  Json list = Json::array();
  std::vector<Row> rows{{"family", "swept", "description"}};
  for (const auto& [name, family] : catalog.all()) {
    if (!family.is_tunable()) continue;
    list.push_back(family_to_json(family));
    rows.push_back({name, family.swept_by_default ? "by default" : "if named", list.back()["description"]});
  }
  flags.json ? print_json(list) : print_table(rows, "<<<");
}

}  // namespace

void add_families(CLI::App& app) {
  auto [command, flags] = add_command(app, "families", "List the kernel families, or the parameters and rules of one",
                                      "reshaped_only_rhs", families_command);
  command.add_option("name", flags.name, "A family")->type_name("NAME");
  add_family_dir_option(command, flags.family_dirs);
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
