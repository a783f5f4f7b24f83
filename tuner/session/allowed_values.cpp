#include "tuner/session/allowed_values.hpp"

#include <algorithm>
#include <charconv>

#include "support/error.hpp"

namespace gemmsmith {
namespace {

void check_listed(const std::string& name, const std::vector<std::int64_t>& values,
                  const std::vector<Family>& families) {
  std::set<std::string> names;
  std::set<std::int64_t> listed;
  for (const Family& family : families) {
    for (const Parameter& parameter : family.parameters) {
      names.insert(parameter.name);
      if (parameter.name == name) listed.insert(parameter.values.begin(), parameter.values.end());
    }
  }
  if (!names.contains(name)) {
    throw InputError("--set: no swept family has a parameter '{}'; they have {}", name,
                     names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
  }
  for (const std::int64_t value : values) {
    if (listed.contains(value)) continue;
    throw InputError("--set: no swept family has {}={}; they have {}", name, value, fmt::join(listed, ", "));
  }
}

/// Returns the name of a parameter that is left without a value, if there is one.
std::optional<std::string> narrow(Family& family, const AllowedValues& allowed) {
  for (Parameter& parameter : family.parameters) {
    const auto given = allowed.find(parameter.name);
    if (given == allowed.end()) continue;
    std::erase_if(parameter.values, [&](std::int64_t value) { return std::ranges::count(given->second, value) == 0; });
    if (parameter.values.empty()) return parameter.name;
    // The user has asked for these values, so no guess at what is slow may turn them away.
    std::erase_if(family.hints, [&](const Rule& hint) { return hint.condition.names().contains(parameter.variable); });
  }
  return std::nullopt;
}

}  // namespace

void add_allowed_values(const std::string& text, AllowedValues& allowed) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) throw InputError("'{}' is not NAME=V[,V...], such as m0=2,4", text);
  const std::string name = text.substr(0, equals);
  for (std::size_t start = equals + 1; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::size_t first = std::min(text.find_first_not_of(' ', start), end);
    const auto parsed = std::from_chars(&text[first], &text[end], allowed[name].emplace_back());
    if (parsed.ec != std::errc() || parsed.ptr != &text[end]) {
      throw InputError("'{}': '{}' is not a whole number", text, text.substr(first, end - first));
    }
    start = end + 1;
  }
}

std::vector<std::string> keep_to(const AllowedValues& allowed, std::vector<Family>& families) {
  for (const auto& [name, values] : allowed) check_listed(name, values, families);
  std::vector<std::string> notes;
  std::vector<Family> kept;
  for (Family& family : families) {
    if (const auto lacking = narrow(family, allowed)) {
      notes.push_back(fmt::format("{} is not tuned: it has none of these values of {}", family.name, *lacking));
    } else {
      kept.push_back(std::move(family));
    }
  }
  if (!notes.empty() && std::ranges::none_of(kept, &Family::is_tunable)) {
    throw InputError("--set: {}", fmt::join(notes, "; "));
  }
  families = std::move(kept);
  return notes;
}

}  // namespace gemmsmith
