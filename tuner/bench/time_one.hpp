// Verifies and times one configuration on one problem, as `bench` would. Nothing is stored.
#pragma once

#include "kernels/catalog.hpp"
#include "tuner/transport/worker_client.hpp"

namespace gemmsmith {

struct TimeOptions {
  Command worker;
  std::string device;
  Seconds timeout{60};
  MethodChoice method = {};
};

struct TimeResult {
  Device device;
  TimingMethod method;
  Outcome outcome;  ///< a failure also if that came at the edges
};

TimeResult time_one(const Config& config, const Problem& problem, const TimeOptions& options, const Catalog& catalog,
                    Progress& progress);

}  // namespace gemmsmith
