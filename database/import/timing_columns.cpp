#include "database/import/timing_columns.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <regex>
#include <sstream>

#include <cctype>
#include "core/expression_text.hpp"
#include "heuristics/acl/leaf.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

/// For configurations that are only a name.
constexpr const char* kUnnamedFamily = "imported";

const std::set<std::string> kFixedColumns{"config",   "family",       "status",     "device",     "vendor",
                                          "driver",   "computeunits", "detail",     "revision",   "run",
                                          "sequence", "started",      "samplesus",  "rhspackus",  "devicedescription",
                                          "manifest", "slowdown",     "sidebyside", "hostwarmus", "privatebytes"};

/// What people keep beside their timings, and would otherwise be taken for configurations or parameters.
bool is_ignored(const std::string& key) {
  static const std::regex names(
      "fold|id|index|(note|remark|comment)s?|[gt]?flop(s|/s)?|winner|best(ms|us|time|config)?");
  return std::regex_match(key, names);
}

bool is_about_timings(const ShapeTable& table, std::size_t position) {
  const std::string& heading = table.header().fields[position];
  // pandas and R write their index first, without a heading.
  if (heading == "Unnamed: 0" || (heading.empty() && position == 0)) return false;
  if (heading.empty()) {
    return std::ranges::any_of(table.rows(), [&](auto& row) { return !row.field(position).empty(); });
  }
  return !table.describes_shape(position) && !is_ignored(heading_key(heading));
}

/// With numbers or flags under it, such a heading is a parameter or a configuration.
bool names_method(const ShapeTable& table, std::size_t position) {
  const std::string key = heading_key(table.header().fields[position]);
  const auto has_word = [&](const CsvRow& row) {
    const std::string_view text = row.field(position);
    return !as_flag(text) && text.size() > 3 && std::ranges::all_of(text, is_letter);
  };
  return (key == "clock" || key == "cache") && std::ranges::any_of(table.rows(), has_word);
}

const std::map<std::string, double> kTimeUnitsUs{{"timens", 1e-3}, {"timeus", 1},   {"timeµs", 1},
                                                 {"timeμs", 1},    {"timems", 1e3}, {"times", 1e6}};

/// Our own texts, such as "native m0=4 n0=4", give their family and parameters. Any other is only a name.
Config config_named(const std::string& text, const std::string& family) {
  Config name_only{family.empty() ? kUnnamedFamily : family, {}, text};
  std::istringstream words(text);
  Config config{"", {}, text};
  words >> config.family;
  std::set<std::string> names;
  for (std::string word; words >> word;) {
    const std::size_t equals = std::min(word.find('='), word.size() - 1);
    std::int32_t value = 0;
    const auto [end, error] = std::from_chars(word.data() + equals + 1, word.data() + word.size(), value);
    const std::string name = word.substr(0, equals);
    if (error != std::errc() || *end != '\0' || !is_identifier(name) || !names.insert(name).second) return name_only;
    config.parameters.emplace_back(name, value);
  }
  const auto& known = Catalog::builtin().all();
  if (family.empty() && known.contains(text) && known.at(text).role == Role::baseline) return config;
  const bool is_ours = family.empty() ? is_identifier(config.family) && !names.empty() : config.family == family;
  return is_ours ? config : name_only;
}

}  // namespace

TimingColumns::TimingColumns(const ShapeTable& table, const Catalog& known) : header_(table.header()), known_(known) {
  if (header_.fields.empty()) {
    throw InputError("line {}: a timing table needs a header, which says what each time belongs to and gives its unit",
                     table.rows().front().line);
  }
  located(fmt::format("line {}", header_.line), [&] {
    std::set<std::string> seen;
    for (std::size_t i = 0; i < header_.fields.size(); ++i) {
      if (!is_about_timings(table, i)) continue;
      if (!seen.insert(header_.fields[i]).second) throw InputError("two columns are called '{}'", header_.fields[i]);
      take_column(i, names_method(table, i));
    }
    const bool names_configs = fixed_.contains("config") || fixed_.contains("family");
    if (time_ && !names_configs) throw InputError("there is a time, but no column config or family");
    if (!time_ && (names_configs || others_.empty())) {
      throw InputError("there are no times: expected time_ms, time_us or time_ns, or a column for each configuration");
    }
  });
}

void TimingColumns::take_column(std::size_t position, bool is_method) {
  const std::string& heading = header_.fields[position];
  const std::string key = heading_key(heading);
  if (heading.empty()) throw InputError("column {} has no heading", position + 1);
  if (key == "time") throw InputError("the unit of '{}' is unknown; call it time_ms, time_us or time_ns", heading);
  if (kTimeUnitsUs.contains(key)) {
    if (std::exchange(time_, position)) throw InputError("two columns give the time");
    unit_us_ = kTimeUnitsUs.at(key);
  } else if (!is_method && !kFixedColumns.contains(key)) {
    others_.push_back(position);
  } else if (!fixed_.emplace(key, position).second) {
    throw InputError("two columns are called '{}'", heading);
  }
}

std::string TimingColumns::field(const CsvRow& row, const std::string& key) const {
  const auto position = position_of(key);
  return position ? text_of_csv_field(row.field(*position)) : "";
}

std::optional<std::size_t> TimingColumns::position_of(const std::string& key) const {
  const auto found = fixed_.find(key);
  return found != fixed_.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::pair<std::size_t, Config>> TimingColumns::wide_configs() const {
  std::vector<std::pair<std::size_t, Config>> configs;
  for (const std::size_t i : others_) configs.emplace_back(i, config_named(text_of_csv_field(header_.fields[i]), ""));
  return configs;
}

Config TimingColumns::config_in(const CsvRow& row) const {
  const std::string family = field(row, "family");
  if (const std::string text = field(row, "config"); !text.empty()) return config_named(text, family);
  if (family.empty()) throw InputError("neither config nor family is given");
  return config_with(family, parameters_in(row));
}

ParameterValues TimingColumns::parameters_in(const CsvRow& row) const {
  ParameterValues parameters;
  for (const std::size_t i : others_) {
    const std::string_view text = row.field(i);
    if (text.empty()) continue;
    const std::string name = text_of_csv_field(header_.fields[i]);
    const auto flag = as_flag(text);
    parameters.emplace_back(name, flag ? *flag : located(name + " (taken for a parameter)", [&] {
                              return parse_whole(text, -kMaxDimension, kMaxDimension);
                            }));
  }
  return parameters;
}

/// The text must not depend on the order of the columns.
Config TimingColumns::config_with(std::string family, ParameterValues parameters) const {
  ParameterValues ordered;
  for (const auto& [name, known] : known_.all()) {
    if (heading_key(name) != heading_key(family)) continue;
    family = name;
    for (const Parameter& parameter : known.parameters) {
      const auto given = std::find_if(parameters.begin(), parameters.end(), [&](const auto& each) {
        return heading_key(our_parameter_name(each.first)) == heading_key(parameter.name);
      });
      if (given == parameters.end()) continue;
      ordered.emplace_back(parameter.name, given->second);
      parameters.erase(given);
    }
  }
  std::sort(parameters.begin(), parameters.end());
  ordered.insert(ordered.end(), parameters.begin(), parameters.end());
  return make_config(std::move(family), std::move(ordered));
}

std::optional<double> TimingColumns::time_us_in(const CsvRow& row, std::size_t position) {
  const std::optional<double> number = number_in(row, position);
  return number ? std::optional(*number * unit_us_) : std::nullopt;
}

std::optional<double> TimingColumns::number_in(const CsvRow& row, std::size_t position) {
  const std::string_view text = row.field(position);
  if (text.empty() || text == "-" || text == "NA" || text == "N/A" || text == "n/a" || text == "#N/A") {
    return std::nullopt;
  }
  std::string number(text.substr(text.starts_with('+') ? 1 : 0));
  if (const std::size_t mark = number.find_first_of(".,"); mark != std::string::npos) {
    if (decimal_mark_ == 0) decimal_mark_ = number[mark];
    if (std::exchange(number[mark], '.') != decimal_mark_ ||
        number.find_first_of(".,", mark + 1) != std::string::npos) {
      throw InputError("{}: '{:.40}': the times have both points and commas, so one may separate thousands",
                       header_.fields[position], text);
    }
  }
  double value = NAN;  // stays so if it is out of range
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
  if (error == std::errc::invalid_argument || *end != '\0') {
    throw InputError("{}: '{:.40}' is not a time; write a number, or inf for a failure", header_.fields[position],
                     text);
  }
  return value;
}

}  // namespace gemmsmith
