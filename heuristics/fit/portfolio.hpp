// Chooses the few choices that together have the least weighted loss, if each row takes its best one.
#pragma once

#include <vector>

#include "support/matrix.hpp"

namespace gemmsmith {

/// At most `size` columns of `losses`, the most useful first, each of which saves at least `penalty`. The first is one
/// of those that `may_lead`, if there is one.
std::vector<std::size_t> choose_portfolio(const Matrix& losses, const std::vector<double>& weights,
                                          const std::vector<bool>& may_lead, std::size_t size, double penalty);

}  // namespace gemmsmith
