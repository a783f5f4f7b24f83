// How a time was taken. Times that were taken in different ways are never pooled.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/json_field.hpp"

namespace gemmsmith {

/// The host's clock cannot show less than the cost of a launch, which hides many a GPU's kernels.
enum class ClockKind : std::uint8_t { device, host };
/// Whether B is in the cache when a call begins. In a real model, a layer's weights are not.
enum class CacheState : std::uint8_t { cold, warm };

std::string_view name_of(ClockKind clock);
std::string_view name_of(CacheState cache);
/// Both throw an InputError.
ClockKind parse_clock(std::string_view name);
CacheState parse_cache(std::string_view name);

struct TimingMethod {
  ClockKind clock = ClockKind::device;
  CacheState cache = CacheState::cold;

  /// Such as "the device's clock with cold weights".
  [[nodiscard]] std::string text() const;
  auto operator<=>(const TimingMethod&) const = default;
};

/// The fields "clock" and "cache".
Json method_to_json(const TimingMethod& method);
/// From an object that has them. Throws an InputError.
TimingMethod read_method(const JsonField& object);

/// The only method of release 0.1, and that of a table which names none.
inline constexpr TimingMethod kHostWarm{ClockKind::host, CacheState::warm};

/// As much of a method as the user has named.
struct MethodChoice {
  std::optional<ClockKind> clock = {};
  std::optional<CacheState> cache = {};

  [[nodiscard]] TimingMethod or_else(const TimingMethod& usual) const {
    return {clock.value_or(usual.clock), cache.value_or(usual.cache)};
  }
};

}  // namespace gemmsmith
