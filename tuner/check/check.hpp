// Tries each family in each data type on a device, to see what works there. Nothing is timed or stored.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/catalog.hpp"
#include "support/progress.hpp"
#include "tuner/transport/worker_link.hpp"

namespace gemmsmith {

struct CheckOptions {
  Command worker;
  std::string device;
  std::vector<std::string> families;  ///< none for those that are swept by default
  std::set<DataType> dtypes;          ///< none for all
  Seconds timeout;
  std::size_t jobs = 0;  ///< workers that compile; 0 to follow the cores
};

struct CheckRow {
  std::string family;
  DataType dtype;
  std::string config;  ///< empty if no configuration suits the device
  Outcome outcome;
};

struct CheckResult {
  Device device;
  std::optional<std::string> device_fault;  ///< if even a trivial kernel fails
  std::optional<std::string> clock_fault;   ///< if its timestamps cannot be used
  std::vector<CheckRow> rows;
};

CheckResult check_device(const CheckOptions& options, const Catalog& catalog, Progress& progress);

}  // namespace gemmsmith
