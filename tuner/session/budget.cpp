#include "tuner/session/budget.hpp"

#include <algorithm>
#include <cmath>

namespace gemmsmith {

Budget Budget::part(double of_rest) const {
  Budget part(std::nullopt, std::nullopt);
  if (time_) part.time_ = std::max(*time_ - elapsed(), Seconds(0)) * of_rest;
  if (measurements_) {
    const auto left = static_cast<double>(*measurements_ - std::min(measured_, *measurements_));
    part.measurements_ = static_cast<std::size_t>(std::llround(left * of_rest));
  }
  return part;
}

Budget Budget::share(double of_all) const {
  Budget share(std::nullopt, std::nullopt);
  if (time_) share.time_ = *time_ * of_all;
  if (measurements_) share.measurements_ = static_cast<std::size_t>(static_cast<double>(*measurements_) * of_all);
  return share;
}

bool Budget::allows(std::size_t more_measurements) const {
  return !measurements_ || measured_ + more_measurements <= *measurements_;
}

double Budget::share_spent() const {
  if (!allows(1) || (time_ && elapsed() >= *time_)) return 1;
  const double of_time = time_ ? elapsed() / *time_ : 0;
  return std::max(of_time, measurements_ ? static_cast<double>(measured_) / static_cast<double>(*measurements_) : 0);
}

std::optional<Seconds> Budget::time_left() const {
  const double share = share_spent();
  return share > 0 ? std::optional(elapsed() / share - elapsed()) : std::nullopt;
}

std::map<DataType, double> shares_of(const std::set<DataType>& dtypes, std::span<const Shape> shapes) {
  const auto work_of = [](const Shape& shape) { return static_cast<double>(shape.count) * shape.problem.flops(); };
  double all_work = 0;
  for (const Shape& shape : shapes) all_work += work_of(shape);
  const double equal_part = all_work > 0 ? 1.0 / 3 : 1;
  std::map<DataType, double> shares;
  for (const DataType dtype : dtypes) shares[dtype] = equal_part / static_cast<double>(dtypes.size());
  for (const Shape& shape : shapes) {
    if (all_work > 0) shares.at(shape.problem.dtype) += (1 - equal_part) * work_of(shape) / all_work;
  }
  return shares;
}

}  // namespace gemmsmith
