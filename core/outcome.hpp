// What came of trying one configuration on one problem.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"
#include "support/json.hpp"

namespace gemmsmith {

enum class Status { ok, unsupported, build_failed, launch_failed, wrong_result, timeout, crashed };

std::string_view name_of(Status status);
Status parse_status(std::string_view name);

/// A configuration that is `unsupported` has not failed: it was not for this device or problem, or memory was short.
constexpr bool is_failure(Status status) { return status != Status::ok && status != Status::unsupported; }

/// Whether one such failure rules a configuration out for every shape, and not only for the one it failed on.
constexpr bool disqualifies(Status status) {
  return status == Status::build_failed || status == Status::wrong_result || status == Status::crashed;
}

/// Whether it means that no answer came.
constexpr bool ends_worker(Status status) { return status == Status::crashed || status == Status::timeout; }

struct Outcome {
  Status status = Status::ok;
  std::string detail = {};                 ///< why it failed
  std::vector<double> samples_us = {};     ///< time for one call, from each round
  std::optional<double> rhs_pack_us = {};  ///< packing B alone; part of the samples unless B is constant

  std::optional<double> host_warm_us = {};  ///< a second time that release 0.2 stored, which an import keeps
  std::optional<Problem> failed_on = {};    ///< if that is not the problem that was asked for

  std::optional<std::int32_t> private_bytes = {};  ///< for each work item, as the compiler reports it
  std::string own_choice = {};                     ///< the configuration that a library chose by itself, if it tells

  [[nodiscard]] bool has_failed() const { return is_failure(status); }
  /// The median of the samples; 0 for a failure.
  [[nodiscard]] double time_us() const;
};

/// From a picosecond to 30 years. Other tuners write 0, NaN or the largest float for a failure.
constexpr bool is_time(double us) { return us >= 1e-6 && us < 1e15; }

void to_json(Json& json, const Outcome& outcome);
void from_json(const Json& json, Outcome& outcome);

}  // namespace gemmsmith
