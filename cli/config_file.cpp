#include "cli/config_file.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace gemmsmith::cli {
namespace {

void fill_in(CLI::Option& option, const Json& value) try {
  const Json values = value.is_array() ? value : Json::array({value});
  for (const Json& each : values) {
    if (each.is_structured() || each.is_null()) {
      throw InputError("{}: expected text, a number, true or false", option.get_name());
    }
    option.add_result(each.is_string() ? each.get<std::string>() : json_text(each));
  }
  if (!values.empty()) option.run_callback();
} catch (const CLI::Error& error) {
  throw InputError("{}", error.what());
}

void take_settings(const Json& settings, CLI::App& command) {
  if (!settings.is_object()) throw InputError(R"(expected options such as {{"shapes": "edge", "budget": "5m"}})");
  for (const auto& member : settings.items()) {
    std::string name = member.key().starts_with("--") ? member.key() : "--" + member.key();
    std::ranges::replace(name, '_', '-');
    // One file can serve all commands that take one.
    const auto has_it = [&](const CLI::App* other) {
      return other->get_option_no_throw("--config") != nullptr && other->get_option_no_throw(name) != nullptr;
    };
    if (name == "--config" || name == "--help" || command.get_parent()->get_subcommands(has_it).empty()) {
      throw InputError("unknown option '{:.40}'; `gemmsmith {} --help` lists them", member.key(), command.get_name());
    }
    CLI::Option* option = command.get_option_no_throw(name);
    if (option != nullptr && option->empty()) fill_in(*option, member.value());
  }
}

}  // namespace

void add_config_option(CLI::App& command) {
  const auto read = [&command](const std::string& path) {
    const std::string text = read_file(path);
    located(path, [&] { take_settings(parse_json(text), command); });
  };
  command.add_option_function<std::string>("--config", read, R"(Options from a JSON file, such as {"budget": "5m"})")
      ->type_name("F");
}

}  // namespace gemmsmith::cli
