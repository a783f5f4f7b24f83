// The measurements of one data type on one device, as the database stores them. table.hpp says what they come to.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "core/family.hpp"
#include "core/outcome.hpp"
#include "core/problem.hpp"
#include "core/timing_method.hpp"
#include "core/transposes.hpp"

namespace gemmsmith {

/// One measurement, successful or not. A configuration can have several on a shape.
struct Attempt {
  std::size_t shape;
  std::size_t config;
  Status status;
  double time_us;  ///< if the status is ok: the median of its samples
  /// Attempts that were timed side by side follow each other and share this number. 0 for one that was timed alone.
  std::size_t comparison = 0;
  float fastest_us = 0;  ///< its fastest sample, if it was timed side by side
  std::optional<std::int32_t> private_bytes = {};
};

Attempt attempt_from(const Outcome& outcome, std::size_t shape, std::size_t config, std::size_t comparison = 0);

/// The one among them with that role that suits the others, or null.
const Family* baseline_of(const std::vector<const Family*>& families);

struct Timings {
  Device device;
  DataType dtype = DataType::f32;
  std::map<std::string, Family> families = {};  ///< one revision of each
  std::vector<Shape> shapes = {};
  std::vector<Config> configs = {};
  std::vector<Attempt> attempts = {};  ///< in the order that they were made
  TimingMethod method = kHostWarm;
  std::size_t unmeasured_shapes = 0;  ///< of the workload, which are not among `shapes`
  std::vector<Shape> ranges = {};     ///< of the workload; `shapes` has some lengths of each
  /// By a configuration's text: the transposes with which it has passed the checks of problems that it was not timed
  /// on. It is empty for timings that keep no such record, as imported ones and those of release 0.2.
  std::map<std::string, TransposeSet> checked = {};

  [[nodiscard]] const Family* baseline() const;
  [[nodiscard]] bool is_baseline(std::size_t config) const {
    return families.at(configs[config].family).role == Role::baseline;
  }

  /// Only these configurations, numbered in this order.
  [[nodiscard]] Timings with_configs(const std::vector<std::size_t>& kept) const;
  /// Only the times of these families and of the baseline. All failures stay, since a fallback may be from any family.
  [[nodiscard]] Timings with_families(const std::vector<std::string>& names) const;
};

std::set<std::string> device_names(const std::vector<Timings>& all);

/// What `all` calls the device. Either side may know an Adreno only by the name that it reports, which will do if it
/// fits one device.
std::string stored_name(const Device& asked, const std::vector<Timings>& all);

}  // namespace gemmsmith
