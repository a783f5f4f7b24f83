#include "worker/protocol.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "support/json_field.hpp"

namespace gemmsmith {
namespace {

using RequestKind = Request::Kind;

constexpr std::array<std::string_view, 11> kOperations{"devices", "claim",   "open",        "clear_cache",
                                                       "version", "check",   "check_clock", "compile",
                                                       "load",    "measure", "binaries"};

bool has_configs(RequestKind kind) {
  return kind == RequestKind::compile || kind == RequestKind::measure || kind == RequestKind::binaries;
}

template <typename Read>
auto read_message(std::string_view line, Read read) {
  try {
    return read(parse_json(line));
  } catch (const Json::exception& error) {
    throw InputError("{}", json_problem(error));
  }
}

Json sampling_to_json(const Sampling& sampling) {
  return {{"rounds", sampling.rounds},
          {"round_us", sampling.round_us},
          {"cutoff_us", sampling.cutoff_us},
          {"method", method_to_json(sampling.method)},
          {"checks_inputs", sampling.checks_inputs},
          {"most_private_bytes", sampling.most_private_bytes}};
}

Sampling read_sampling(const JsonField& field) {
  return {static_cast<int>(field["rounds"].integer(0, 1000)),
          field["round_us"].number(),
          field["cutoff_us"].number(),
          read_method(field["method"]),
          field.flag("checks_inputs", false),
          field["most_private_bytes"].integer(0, INT32_MAX)};
}

std::vector<Outcome> read_outcomes(const Json& list, const Request& request) {
  const auto is_plausible = [&](const Outcome& outcome) {
    const bool needs_time =
        request.kind == RequestKind::measure && request.sampling.rounds > 0 && outcome.status == Status::ok;
    return !(needs_time && outcome.samples_us.empty()) && std::ranges::all_of(outcome.samples_us, is_time);
  };
  auto outcomes = list.get<std::vector<Outcome>>();
  if (outcomes.size() != std::max<std::size_t>(request.configs.size(), 1)) throw InputError("wrong number of outcomes");
  if (!std::ranges::all_of(outcomes, is_plausible)) throw InputError("impossible times");
  return outcomes;
}

}  // namespace

std::string request_line(const Request& request) {
  const RequestKind kind = request.kind;
  Json json = {{"op", kOperations.at(static_cast<std::size_t>(kind))}};
  if (kind == RequestKind::claim || kind == RequestKind::open) json["device"] = request.device;
  if (kind == RequestKind::open) {
    json.update({{"families", request.families},
                 {"bypass_cache", request.bypass_cache},
                 {"quickest_context", request.quickest_context}});
  }
  if (kind == RequestKind::version) json["name"] = request.name;
  if (has_configs(kind)) json["configs"] = request.configs;
  if (has_configs(kind) || kind == RequestKind::load) {
    json["problem"] = request.problem;
  }
  if (kind == RequestKind::measure) json["sampling"] = sampling_to_json(request.sampling);
  return json_text(json);
}

Request parse_request(std::string_view line) {
  return read_message(line, [](const Json& json) {
    const JsonField root(json);
    const auto* operation = std::ranges::find(kOperations, root["op"].string());
    if (operation == kOperations.end()) root["op"].fail("unknown request");
    const auto kind = static_cast<RequestKind>(operation - kOperations.begin());
    Request request{kind};
    if (kind == RequestKind::claim || kind == RequestKind::open) {
      request.device = to_size(root["device"].integer(0, kMaxDimension));
    }
    if (kind == RequestKind::open) json.at("families").get_to(request.families);
    request.bypass_cache = root.flag("bypass_cache", false);
    request.quickest_context = root.flag("quickest_context", false);
    if (kind == RequestKind::version) request.name = root["name"].string();
    if (has_configs(kind)) json.at("configs").get_to(request.configs);
    if (has_configs(kind) || kind == RequestKind::load) {
      json.at("problem").get_to(request.problem);
    }
    if (kind == RequestKind::measure) request.sampling = read_sampling(root["sampling"]);
    return request;
  });
}

std::string reply_line(const Reply& reply, const Request& request) {
  switch (request.kind) {
    case RequestKind::devices:
      return json_text({{"protocol", kProtocolVersion},
                        {"backends", reply.inventory.backends},
                        {"cores", reply.inventory.cores},
                        {"devices", reply.inventory.devices}});
    case RequestKind::claim: return json_text({{"claimed", reply.is_claimed}});
    case RequestKind::open: return json_text({{"device", reply.device}});
    case RequestKind::clear_cache: return "{}";
    case RequestKind::version: return json_text({{"version", reply.version}});
    case RequestKind::binaries: {
      const std::string file = precompiled_file(reply.binaries);
      return json_text({{"file", std::vector<char>(file.begin(), file.end())}});
    }
    default: return json_text({{"outcomes", reply.outcomes}});
  }
}

std::string error_line(const std::string& error) { return json_text({{"error", error}}); }

Reply parse_reply(std::string_view line, const Request& request) {
  return read_message(line, [&](const Json& json) -> Reply {
    if (json.contains("error")) throw Refusal("the worker reports: {}", json.at("error").get<std::string>());
    switch (request.kind) {
      case RequestKind::devices:
        if (json.at("protocol") != kProtocolVersion) throw Failure("the worker is from another version of gemmsmith");
        return {.inventory = {json.at("devices").get<std::vector<Device>>(),
                              json.at("backends").get<std::set<std::string>>(),
                              to_size(JsonField(json)["cores"].integer(1, kMaxDimension))}};
      case RequestKind::claim: return {.is_claimed = json.at("claimed")};
      case RequestKind::open: return {.device = json.at("device")};
      case RequestKind::clear_cache: return {};
      case RequestKind::version: return {.version = json.at("version")};
      case RequestKind::binaries: {
        const auto file = json.at("file").get<std::vector<char>>();
        return {.binaries = parse_precompiled({file.data(), file.size()})};
      }
      default: return {.outcomes = read_outcomes(json.at("outcomes"), request)};
    }
  });
}

}  // namespace gemmsmith
