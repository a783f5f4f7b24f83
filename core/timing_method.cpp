#include "core/timing_method.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"

namespace gemmsmith {

std::string_view name_of(ClockKind clock) { return clock == ClockKind::device ? "device" : "host"; }

std::string_view name_of(CacheState cache) { return cache == CacheState::cold ? "cold" : "warm"; }

ClockKind parse_clock(std::string_view name) {
  if (name != "device" && name != "host") throw InputError("unknown clock '{}'; there are device and host", name);
  return name == "device" ? ClockKind::device : ClockKind::host;
}

CacheState parse_cache(std::string_view name) {
  if (name != "cold" && name != "warm") throw InputError("unknown cache state '{}'; there are cold and warm", name);
  return name == "cold" ? CacheState::cold : CacheState::warm;
}

Json method_to_json(const TimingMethod& method) {
  return {{"clock", name_of(method.clock)}, {"cache", name_of(method.cache)}};
}

TimingMethod read_method(const JsonField& object) {
  const std::string clock = object["clock"].string();
  const std::string cache = object["cache"].string();
  return located(object.path(), [&] { return TimingMethod{parse_clock(clock), parse_cache(cache)}; });
}

std::string TimingMethod::text() const {
  return fmt::format("the {}'s clock with {} weights", name_of(clock), name_of(cache));
}

}  // namespace gemmsmith
