#include "database/import/kernel_tuner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/expression_text.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

/// A cache has too many entries for our JSON type, which keeps its members in a list.
using Cache = nlohmann::json;

/// Each entry is a line. A run that was interrupted leaves the last braces out, and perhaps a part of its last line.
Cache parse_whole_or_cut(std::string_view text, std::vector<std::string>& notes) {
  if (Cache::accept(text)) return Cache::parse(text);
  const std::string_view all = trimmed(text, " \t\r\n");
  for (const std::string_view whole_lines : {all, all.substr(0, all.rfind('\n'))}) {
    const std::string closed = fmt::format("{}}}}}", trimmed(whole_lines, ", \t\r\n"));
    if (!Cache::accept(closed)) continue;
    if (whole_lines.size() < all.size()) notes.emplace_back("its last line is cut short, and is left out");
    return Cache::parse(closed);
  }
  return Cache::parse(text);
}

bool is_whole(const Cache& value, std::int64_t least) {
  return value.is_number_integer() && value.get<double>() >= static_cast<double>(least) &&
         value.get<double>() <= kMaxDimension;
}

/// Its problem size is that of the grid, which need not have k.
Problem problem_in(const Cache& cache, const ImportOptions& options, std::vector<std::string>& notes) {
  if (options.sizes) return *options.sizes;
  const Cache& size = cache.at("problem_size");
  if (!size.is_array() || size.size() != 3 ||
      !std::ranges::all_of(size, [](auto& each) { return is_whole(each, 1); })) {
    throw InputError("problem_size does not say what m, n and k are; give --shape");
  }
  const Problem problem{size[0].get<std::int64_t>(), size[1].get<std::int64_t>(), size[2].get<std::int64_t>()};
  notes.push_back(
      fmt::format("problem_size is taken for m, n and k, which gives {}; --shape overrules it", problem.text()));
  return problem;
}

std::string as_name(std::string text) {
  std::ranges::replace_if(text, std::not_fn(is_word_character), '_');
  return text;
}

/// A value that is no whole number can only be a part of the configuration's name.
Config config_in(const Cache& entry, const std::string& family, const std::vector<std::string>& keys) {
  ParameterValues parameters;
  std::string text = family;
  for (const std::string& key : keys) {
    const Cache& value = entry.at(key);
    if (value.is_boolean() || is_whole(value, -kMaxDimension)) {
      parameters.emplace_back(as_name(key),
                              value.is_boolean() ? std::int64_t{value.get<bool>()} : value.get<std::int64_t>());
      text += fmt::format(" {}={}", parameters.back().first, parameters.back().second);
    } else if (value.is_primitive()) {
      text += fmt::format(" {}={}", as_name(key), value.is_string() ? value.get<std::string>() : value.dump());
    } else {
      throw InputError("{} is neither a number nor a text", key);
    }
  }
  return {family, parameters.size() == keys.size() ? parameters : ParameterValues(), text};
}

/// A failure has the name of its kind in place of a time.
Attempt attempt_in(const Cache& entry, std::size_t config) {
  const Cache& time_ms = entry.at("time");
  if (time_ms.is_number()) return attempt_of(0, config, 1000 * time_ms.get<double>());
  const std::string kind = time_ms.is_string() ? time_ms.get<std::string>() : "";
  return {0, config,
          kind == "InvalidConfig"             ? Status::unsupported
          : kind == "CompilationFailedConfig" ? Status::build_failed
                                              : Status::launch_failed,
          0};
}

}  // namespace

bool is_kernel_tuner_cache(std::string_view text) {
  return text.find("\"tune_params_keys\"") != std::string_view::npos;
}

ImportedRun parse_kernel_tuner_cache(std::string_view text, const ImportOptions& options,
                                     std::vector<std::string>& notes) {
  std::string place;
  try {
    const Cache cache = parse_whole_or_cut(text, notes);
    Family family;
    family.name = as_name(cache.value("kernel_name", "kernel"));
    family.revision = kImportedRevision;
    Timings timings{
        undescribed_device(cache.at("device_name").get<std::string>()), options.dtype, {{family.name, family}}};
    timings.shapes = {{problem_in(cache, options, notes)}};
    timings.shapes.front().problem.dtype = options.dtype;
    const auto keys = cache.at("tune_params_keys").get<std::vector<std::string>>();
    for (const auto& entry : cache.at("cache").items()) {
      place = fmt::format("cache.{:.80}: ", entry.key());
      timings.attempts.push_back(attempt_in(entry.value(), timings.configs.size()));
      timings.configs.push_back(config_in(entry.value(), family.name, keys));
    }
    if (timings.attempts.empty()) throw InputError("there are no times in it");
    // A family's configurations all have parameters, or none has.
    if (std::ranges::any_of(timings.configs, [](const Config& config) { return config.parameters.empty(); })) {
      for (Config& config : timings.configs) config.parameters.clear();
    }
    return {std::move(timings)};
  } catch (const Cache::exception& error) {
    throw InputError("{}{}", place, json_problem(error));
  }
}

}  // namespace gemmsmith
