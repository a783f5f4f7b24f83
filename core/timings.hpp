// All that is known about one data type on one device: what the database reads out, and what search and fit take in.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "core/family.hpp"
#include "core/outcome.hpp"
#include "core/problem.hpp"

namespace gemmsmith {

/// One measurement, successful or not. A configuration can have several on a shape.
struct Attempt {
  std::size_t shape;
  std::size_t config;
  Status status;
  double time_us;       ///< if the status is ok
  double slowdown = 1;  ///< of a drifting device; the time has been divided by it
};

struct Timings {
  Device device;
  DataType dtype = DataType::f32;
  std::map<std::string, Family> families = {};  ///< one revision of each
  std::vector<Shape> shapes = {};
  std::vector<Config> configs = {};
  std::vector<Attempt> attempts = {};

  /// The family with that role, or null.
  [[nodiscard]] const Family* baseline() const;
  [[nodiscard]] bool is_baseline(std::size_t config) const {
    return families.at(configs[config].family).role == Role::baseline;
  }

  /// Only these configurations, numbered in this order.
  [[nodiscard]] Timings with_configs(const std::vector<std::size_t>& kept) const;
};

std::set<std::string> device_names(const std::vector<Timings>& all);

}  // namespace gemmsmith
