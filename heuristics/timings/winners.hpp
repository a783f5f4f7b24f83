// The fastest configurations that were measured on each problem, whatever a tree would choose.
#pragma once

#include <map>
#include <vector>

#include "heuristics/selector/model.hpp"
#include "heuristics/timings/timings.hpp"

namespace gemmsmith {

struct Winner {
  KernelChoice choice;
  double time_us;
  std::size_t compared;  ///< configurations with a time on the problem, itself included
};

/// At most `most` for each problem on the device of this name, fastest first.
std::map<Problem, std::vector<Winner>> winners_on(const std::string& device_name, const std::vector<Timings>& all,
                                                  std::size_t most = 1);

}  // namespace gemmsmith
