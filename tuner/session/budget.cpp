#include "tuner/session/budget.hpp"

#include <algorithm>

namespace gemmsmith {

Budget Budget::part(std::size_t parts) const {
  Budget part(std::nullopt, std::nullopt);
  if (time_) part.time_ = std::max(*time_ - elapsed(), Seconds(0)) / parts;
  if (measurements_) part.measurements_ = (*measurements_ - std::min(measured_, *measurements_) + parts - 1) / parts;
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

}  // namespace gemmsmith
