#include "core/outcome.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/json_field.hpp"
#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

constexpr std::array<std::string_view, 7> kStatusNames{"ok",           "unsupported", "build_failed", "launch_failed",
                                                       "wrong_result", "timeout",     "crashed"};

}  // namespace

std::string_view name_of(Status status) { return kStatusNames.at(static_cast<std::size_t>(status)); }

Status parse_status(std::string_view name) {
  const auto* found = std::find(kStatusNames.begin(), kStatusNames.end(), name);
  if (found == kStatusNames.end()) {
    throw InputError("unknown status '{}'; there are {}", name, fmt::join(kStatusNames, ", "));
  }
  return static_cast<Status>(found - kStatusNames.begin());
}

double Outcome::time_us() const { return samples_us.empty() || status != Status::ok ? 0 : median(samples_us); }

void to_json(Json& json, const Outcome& outcome) {
  json = {{"status", name_of(outcome.status)}, {"detail", outcome.detail}, {"samples_us", outcome.samples_us}};
  if (outcome.rhs_pack_us) json["rhs_pack_us"] = *outcome.rhs_pack_us;
  if (outcome.private_bytes) json["private_bytes"] = *outcome.private_bytes;
  if (!outcome.own_choice.empty()) json["own_choice"] = outcome.own_choice;
}

void from_json(const Json& json, Outcome& outcome) {
  outcome = {.status = parse_status(json.at("status").get<std::string>()),
             .detail = json.at("detail"),
             .samples_us = json.at("samples_us").get<std::vector<double>>()};
  if (json.contains("rhs_pack_us")) outcome.rhs_pack_us = json.at("rhs_pack_us").get<double>();
  outcome.own_choice = json.value("own_choice", "");
  if (const auto bytes = JsonField(json).find("private_bytes")) {
    outcome.private_bytes = static_cast<std::int32_t>(bytes->integer(0, INT32_MAX));
  }
}

}  // namespace gemmsmith
