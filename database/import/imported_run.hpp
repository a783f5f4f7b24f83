// Measurements that were made elsewhere, between the file that held them and the database.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "database/details.hpp"
#include "heuristics/timings/timings.hpp"
#include "kernels/catalog.hpp"

namespace gemmsmith {

/// What the user says about a file.
struct ImportOptions {
  std::string device = {};                       ///< replaces the file's own name for its one device
  std::string driver = {};                       ///< likewise
  DataType dtype = DataType::f32;                ///< for rows that name none
  std::int64_t compute_units = 0;                ///< unless 0, it replaces the file's own
  const Catalog* catalog = &Catalog::builtin();  ///< a family of the user's in it gives its rules and its work
  std::optional<Problem> sizes = {};             ///< for a file that has one shape, and does not say which
};

struct ImportedRun {
  Timings timings;
  bool has_counts = false;

  // Only an export has these.
  std::string key = {};
  std::optional<std::int64_t> started = {};
  std::vector<MeasurementDetails> details = {};  ///< by attempt
  std::vector<std::int64_t> sequence = {};       ///< likewise, or 0; kept so that a part of a run merges with the whole
};

/// Takes a file a part at a time, so that its size does not matter to memory. A run may go on in the next part.
using RunSink = std::function<void(std::vector<ImportedRun>)>;

/// A device of which only the name is known. What was timed on it did run, so it gets limits that stand in no
/// configuration's way, except on images, where it gets the least that OpenCL 1.2 promises.
inline Device undescribed_device(std::string name) {
  return {.name = std::move(name),
          .compute_units = 0,
          .max_work_group_size = 1024,
          .max_work_item_sizes = {1024, 1024, 1024},
          .local_memory = 1 << 20,
          .image_max_width = 8192,
          .image_max_height = 8192,
          .half_arithmetic = true};
}

/// A time that is not a positive finite number is a failure.
inline Attempt attempt_of(std::size_t shape, std::size_t config, double time_us) {
  return is_time(time_us) ? Attempt{shape, config, Status::ok, time_us}
                          : Attempt{shape, config, Status::launch_failed, 0};
}

}  // namespace gemmsmith
