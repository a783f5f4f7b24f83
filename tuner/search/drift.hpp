// Keeps times comparable while a device's speed changes, as when it throttles.
//
// While the device is steady, a cell with a known time is timed again now and then, and nothing is corrected. Once
// that anchor has clearly moved, every measurement runs beside a reference on its own shape, and is scaled by how far
// the reference is off. One factor for all shapes would not do: a slower clock leaves a small GEMM's launch as it was.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "tuner/search/history.hpp"
#include "tuner/search/trial.hpp"

namespace gemmsmith {

class DriftWatch {
 public:
  struct Shift {
    std::size_t shape;
    double slowdown;  ///< the anchor's time now, over its earlier one
    Trials repeats;   ///< of what was measured since the device was last seen steady, and could change a winner
  };
  /// Times a trial of one configuration without recording it.
  using Probe = std::function<Outcome(const Trial&)>;

  DriftWatch(const TuningHistory& history, bool is_drifting) : history_(history), is_drifting_(is_drifting) {}

  /// Times an anchor, on this shape if it has one, unless it is too soon. Near the end of a budget it never is.
  std::optional<Shift> check_before(std::size_t shape, bool is_near_end, const Probe& probe);
  /// Times anchors on the last few shapes.
  std::optional<Shift> check_at_end(const Probe& probe);

  /// What a trial on the shape has to run beside it, if anything.
  std::optional<std::size_t> reference_for(std::size_t shape);
  /// Whether the correction has jumped since the shape's last one, so far that it decides what leads. The reference
  /// alone may then have stumbled.
  [[nodiscard]] bool is_doubtful(const Trial& trial, const std::vector<Outcome>& outcomes) const;
  /// Every outcome passes through here before it is recorded.
  void correct(const Trial& trial, std::vector<Outcome>& outcomes);

 private:
  struct Anchor {
    std::size_t config, shape;
    double time_us;
  };

  [[nodiscard]] std::optional<Anchor> anchor_on(std::size_t shape) const;
  [[nodiscard]] std::optional<Anchor> oldest_unchecked_on(std::size_t shape) const;
  [[nodiscard]] std::optional<double> slowdown_of(const Trial& trial, const Outcome& outcome) const;
  std::optional<Shift> check(std::size_t shape, const Probe& probe);
  Trials repeats_after(double slowdown);

  const TuningHistory& history_;
  bool is_drifting_;
  std::optional<Anchor> last_anchor_;
  std::size_t since_anchor_ = 0;
  std::deque<Anchor> unchecked_;                  ///< the latest cells that no anchor on their shape has followed
  std::map<std::size_t, Anchor> references_;      ///< by shape
  std::map<std::size_t, double> last_slowdowns_;  ///< by shape
};

}  // namespace gemmsmith
