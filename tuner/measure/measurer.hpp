// Where a tuning gets its times from: a device, a user's program, or a table that was recorded earlier. It knows
// nothing of the search.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/device.hpp"
#include "core/family.hpp"
#include "core/outcome.hpp"
#include "core/timing_method.hpp"

namespace gemmsmith {

struct Abilities {
  /// It takes new times. So it can take them on any shape and again, and a configuration may bring it down.
  bool is_live = true;
  bool verifies = true;  ///< it can check a configuration's results on problems that it does not time
};

/// The cells that can be measured, where those are not all that the families allow.
struct Listing {
  std::vector<Config> configs;
  std::function<bool(std::size_t config, const Problem&)> has;  ///< by the place in `configs`
};

/// How a measurer wants to be fed in one data type.
struct Intake {
  std::size_t width;          ///< new configurations in a batch
  std::size_t lookahead = 0;  ///< with no more trials waiting than this, it wants the next batch
  std::optional<Listing> listing = {};
};

/// One configuration on one problem.
struct Job {
  Config config;
  Problem problem;
  /// Nothing may build it ahead of its turn: it may have killed an earlier run, or may have to be cut short.
  bool is_built_in_turn = false;
};

struct TimeRequest {
  Job job;
  std::vector<Config> rivals = {};              ///< to time side by side with it. All have run on the problem before.
  bool has_run_before = false;                  ///< on any problem
  double cutoff_us = 0;                         ///< unless 0, a first sample that is slower is the only one
  std::int64_t most_private_bytes = INT32_MAX;  ///< a build that takes more is `unsupported`, and does not run
};

struct Measured {
  std::vector<Outcome> outcomes;     ///< of the job, and then of each rival
  bool is_problem_unusable = false;  ///< for any configuration; the one outcome then says why
};

class Measurer {
 public:
  Measurer() = default;
  virtual ~Measurer() = default;
  Measurer(const Measurer&) = delete;
  Measurer& operator=(const Measurer&) = delete;

  [[nodiscard]] virtual Abilities abilities() const = 0;
  virtual const Device& device() = 0;
  [[nodiscard]] virtual const std::vector<Family>& families() const = 0;
  /// The shapes to tune, given the user's. Throws an InputError if it can measure none of them.
  [[nodiscard]] virtual std::vector<Shape> workload(const std::vector<Shape>& given) const { return given; }
  /// Settles how it will time, and announces that. `stored` is how the database's last times of the device were taken.
  virtual TimingMethod start(const MethodChoice& choice, const std::optional<TimingMethod>& stored) = 0;

  /// Turns to a data type, with the problems that are to come.
  virtual Intake begin(DataType dtype, const std::vector<Problem>& problems) = 0;
  /// Tells it of a batch ahead of measuring.
  virtual void prepare(const std::vector<Job>& /*jobs*/) {}
  /// Whether a prepared job could be measured without waiting.
  virtual bool is_ready(const Job& /*job*/) { return true; }
  /// Verifies and times. A configuration's first time with a build includes the checks at the edges of its tiles.
  virtual Measured time(const TimeRequest& request) = 0;
  /// Verifies on small problems like the job's, and times nothing.
  virtual Outcome check(const Job& /*job*/) { return {Status::unsupported}; }

  /// Throws a Failure if it can no longer run even a kernel that is known to be good.
  virtual void require_health() {}
  /// Whether it is waiting for a lost connection to come back.
  [[nodiscard]] virtual bool is_cut_off() const { return false; }
};

}  // namespace gemmsmith
