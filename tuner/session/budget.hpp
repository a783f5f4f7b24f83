// A limit on time, on measurements, or on both.
#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include "core/problem.hpp"
#include "support/process.hpp"

namespace gemmsmith {

class Budget {
 public:
  /// The clock starts now.
  Budget(std::optional<Seconds> time, std::optional<std::size_t> measurements)
      : time_(time), measurements_(measurements) {}

  /// This share of what is left.
  [[nodiscard]] Budget part(double of_rest) const;

  /// This share of the whole, starting now.
  [[nodiscard]] Budget share(double of_all) const;
  /// That much of the time so far does not count.
  void refund(Clock::duration time) { start_ += time; }
  void lift_limit_on_measurements() { measurements_.reset(); }
  void count_measurement() { ++measured_; }
  [[nodiscard]] bool allows(std::size_t more_measurements) const;
  /// From 0, to 1 once either limit is reached.
  [[nodiscard]] double share_spent() const;
  [[nodiscard]] Seconds elapsed() const { return Clock::now() - start_; }
  /// At the pace so far; nothing while that is unknown.
  [[nodiscard]] std::optional<Seconds> time_left() const;

 private:
  std::optional<Seconds> time_;
  std::optional<std::size_t> measurements_;
  Clock::time_point start_ = Clock::now();
  std::size_t measured_ = 0;
};

/// How much of a tuning each type should get; the shares add up to 1. They follow the work of its shapes, though each
/// type needs some time for its builds.
std::map<DataType, double> shares_of(const std::set<DataType>& dtypes, std::span<const Shape> shapes);

}  // namespace gemmsmith
