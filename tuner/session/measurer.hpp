// Where a tuning gets its times from: a device, or a table that was recorded earlier.
#pragma once

#include <deque>
#include <vector>

#include "core/outcome.hpp"
#include "tuner/search/history.hpp"
#include "tuner/search/trial.hpp"

namespace gemmsmith {

class Measurer {
 public:
  Measurer() = default;
  virtual ~Measurer() = default;
  Measurer(const Measurer&) = delete;
  Measurer& operator=(const Measurer&) = delete;

  virtual const Device& device() = 0;
  [[nodiscard]] virtual const std::vector<Family>& families() const = 0;

  /// The method that it will time by, if it is asked for this one.
  virtual TimingMethod method_for(const TimingMethod& wanted) = 0;
  /// Starts on a data type. Returns how many new configurations a batch should have.
  virtual std::size_t begin(TuningHistory& history) = 0;
  /// Tells it a batch ahead of measuring.
  virtual void prepare(const Trials& trials, const TuningHistory& history) = 0;
  /// With no more than this many trials waiting, it wants the next batch, so that its builds never run out.
  [[nodiscard]] virtual std::size_t lookahead() const { return 0; }
  /// The place of the trial to measure next. It may wait for one to be ready.
  virtual std::size_t pick(const std::deque<Trial>& /*waiting*/, const TuningHistory& /*history*/) { return 0; }
  /// An outcome for each configuration; or one failure, and the shape closed, if the shape itself cannot be run.
  /// A variant gives its failure, or nothing; the history is told if it passed.
  virtual std::vector<Outcome> measure(const Trial& trial, TuningHistory& history) = 0;

  /// Throws a Failure if it can no longer run even a kernel that is known to be good.
  virtual void require_health() {}
};

}  // namespace gemmsmith
