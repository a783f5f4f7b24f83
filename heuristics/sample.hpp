// A problem with what each choice costs on it: measured, or estimated by a forest.
#pragma once

#include <vector>

#include "kernels/spec/problem.hpp"

namespace gemmsmith {

struct Sample {
  Problem problem;
  double weight;
  std::vector<double> losses;  ///< for each choice: the logarithm of its time over the best
};

}  // namespace gemmsmith
