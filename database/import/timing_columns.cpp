#include "database/import/timing_columns.hpp"

#include <algorithm>
#include <charconv>
#include <regex>
#include <sstream>

#include "acl/leaf.hpp"
#include "core/expression_text.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/table/fields.hpp"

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

/// They are stored only with the key of a run, as an export has it.
const std::set<std::string> kColumnsOfRuns{"detail",   "sequence",   "samplesus",  "rhspackus",
                                           "slowdown", "sidebyside", "hostwarmus", "privatebytes"};

bool is_word(std::string_view text) {
  double number = 0;
  const std::string key = heading_key(text);
  return std::from_chars(key.data(), key.data() + key.size(), number).ptr != key.data() + key.size() &&
         std::ranges::any_of(text, is_letter) && !as_flag(text) && key != "na" && key != "n/a" && key != "#n/a";
}

/// Of a column whose heading is a word for time with a unit, such as "Latency (ms)".
std::optional<double> unit_us_of(const std::string& key, std::string_view words) {
  static const std::map<std::string, double> units{{"ns", 1e-3}, {"us", 1},   {"µs", 1},
                                                   {"μs", 1},    {"ms", 1e3}, {"s", 1e6}};
  for (const std::string_view word : split(words, " ")) {
    const auto unit = key.starts_with(word) ? units.find(key.substr(word.size())) : units.end();
    if (unit != units.end()) return unit->second;
  }
  return std::nullopt;
}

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

TimingColumns::TimingColumns(const ShapeTable& table, const Catalog& known)
    : header_(table.header()), known_(known), decimals_(table.start().delimiter) {
  if (header_.fields.empty()) {
    throw InputError("a timing table needs a header, which says what each time belongs to and gives its unit");
  }
  located(fmt::format("line {}", header_.line), [&] {
    take_columns(table);
    adopt_usual_names(table.start());
    const bool names_configs = fixed_.contains("config") || fixed_.contains("family");
    if (time_ && !names_configs) throw InputError("there is a time, but no column config or family");
    if (!time_ && (names_configs || others_.empty())) {
      throw InputError("there are no times: expected time_ms, time_us or time_ns, or a column for each configuration");
    }
  });
  for (const auto& [key, position] : fixed_) {
    if (!fixed_.contains("run") && kColumnsOfRuns.contains(key)) ignored_.insert(position);
  }
}

void TimingColumns::take_columns(const ShapeTable& table) {
  std::set<std::string> seen;
  for (std::size_t i = 0; i < header_.fields.size(); ++i) {
    const std::string& heading = header_.fields[i];
    const std::string key = heading_key(heading);
    // pandas and R write their index first, without a heading.
    if (table.describes_shape(i) || heading == "Unnamed: 0" || (heading.empty() && i == 0)) continue;
    if (heading.empty()) {
      without_heading_.push_back(i);
    } else if (is_ignored(key) || (table.has("lda") && (key == "alpha" || key == "beta"))) {
      ignored_.insert(i);
    } else if (seen.insert(heading).second) {
      take_column(i, table.start());
    } else {
      throw InputError("two columns are called '{}'", heading);
    }
  }
}

void TimingColumns::take_column(std::size_t position, const TableStart& start) {
  const std::string& heading = header_.fields[position];
  const std::string key = heading_key(heading);
  if (key == "time") throw InputError("the unit of '{}' is unknown; call it time_ms, time_us or time_ns", heading);
  // With numbers or flags under it, such a heading is a parameter or a configuration.
  const bool is_method = (key == "clock" || key == "cache") && start.has_field(position, [](std::string_view text) {
    return is_word(text) && std::ranges::all_of(text, is_letter);
  });
  const bool is_of_export =
      (key == "checked" || key == "ranges") && std::ranges::count(header_.fields, "run", heading_key) > 0;
  if (const auto unit_us = unit_us_of(key, "time")) {
    if (std::exchange(time_, position)) throw InputError("two columns give the time");
    unit_us_ = *unit_us;
  } else if (!is_method && !is_of_export && !kFixedColumns.contains(key)) {
    others_.push_back(position);
  } else if (!fixed_.emplace(key, position).second) {
    throw InputError("two columns are called '{}'", heading);
  }
}

/// A configuration or a parameter may have such a name too, so they count only where it cannot be one.
void TimingColumns::adopt_usual_names(const TableStart& start) {
  const auto adopt = [&](const std::string& column, std::string_view keys) {
    const auto found = std::ranges::find_if(others_, [&](std::size_t position) {
      return std::ranges::count(split(keys, " "), heading_key(header_.fields[position])) > 0 &&
             (fixed_.contains("config") || start.has_field(position, is_word));
    });
    if (found != others_.end() && fixed_.emplace(column, *found).second) others_.erase(found);
  };
  if (!fixed_.contains("family")) adopt("config", "configuration kernel kernelname variant");
  adopt("device", "gpu gpuname devicename card hardware gfx");
  adopt("driver", "driverversion");
  const auto unit_at = [&](std::size_t position) {
    const std::string key = heading_key(header_.fields[position]);
    // A unit alone will do, but an "s" may as well be a parameter.
    return unit_us_of(
        key.size() > 1 && key.size() <= 3 ? "time" + key : key,
        "time latency duration runtime elapsed avg mean median avgtime meantime mediantime kerneltime gputime");
  };
  const auto time = std::ranges::find_if(others_, [&](std::size_t position) { return unit_at(position).has_value(); });
  // In a wide table it would be a configuration, and a single one is surely meant as the time.
  const bool is_long = fixed_.contains("config") || fixed_.contains("family") || others_.size() == 1;
  if (time_ || time == others_.end() || !is_long) return;
  time_ = *time;
  unit_us_ = unit_at(*time).value_or(0);
  others_.erase(time);
}

void TimingColumns::check(const CsvRow& row) {
  for (const std::size_t i : without_heading_) {
    if (!row.field(i).empty()) throw InputError("column {} has no heading", i + 1);
  }
  if (is_wide() || field(row, "config").empty()) return;
  for (const std::size_t i : others_) {
    if (!row.field(i).empty()) ignored_.insert(i);
  }
}

std::vector<std::string> TimingColumns::finish() const {
  decimals_.require_certainty();
  std::vector<std::string> names;
  for (const std::size_t i : ignored_) names.push_back(header_.fields[i]);
  if (names.empty()) return {};
  return {fmt::format("these columns are ignored, so rows that differ only there count as repeats: {}",
                      quoted_list(names))};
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
  return located(header_.fields[position], [&] { return decimals_.read(row, position); });
}

}  // namespace gemmsmith
