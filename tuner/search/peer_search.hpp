// The search for the best parameters of a peer, such as CLBlast: every configuration runs on every shape. After the
// given ones and the manifests' starts, they are derived from the fastest as in the search.
#pragma once

#include "tuner/search/search.hpp"

namespace gemmsmith {

struct PeerGoal {
  std::size_t configs;  ///< with a time on each shape
  std::vector<Config> first = {};
};

class PeerSearch {
 public:
  PeerSearch(SearchState& state, const PeerGoal& goal, std::uint64_t seed, std::size_t width);

  Batch next();

 private:
  [[nodiscard]] Trials open_cells() const;
  void add_candidates();

  SearchState& state_;
  std::size_t goal_, width_;
  Random random_;
  CandidateGenerator generator_;
  std::vector<std::size_t> shapes_;
};

}  // namespace gemmsmith
