// The numbers that steer the search, each with its reason. docs/fitting.md explains the phases.
#pragma once

#include <cstddef>

namespace gemmsmith {

struct SearchConstants {
  /// A value that is larger or smaller while exploring than later.
  struct ByPhase {
    double exploring, later;

    [[nodiscard]] constexpr double at(bool is_exploring) const { return is_exploring ? exploring : later; }
  };

  /// Of the samples of one measurement.
  struct Rounds {
    int count;
    double length_us;
  };

  // Shares of the budget.
  double explore_until = 0.25;     ///< builds are dear, so most new configurations are tried early and on few shapes
  double refine_until = 0.55;      ///< leaves time to run the chosen set on every shape
  double new_configs_until = 0.8;  ///< a later one would reach too few shapes to be chosen

  // Batches.
  std::size_t builds_per_job = 3;    ///< in a batch, so that no worker that compiles runs dry
  std::size_t least_width = 6;       ///< new configurations in a batch, since planning one has a cost
  std::size_t replay_width = 24;     ///< as with eight workers that compile
  std::size_t trials_per_build = 4;  ///< a batch takes this many times more trials if they need no build

  // Shapes.
  std::size_t probes = 8;            ///< few enough that each leader can run on all
  std::size_t medoid_sample = 256;   ///< shapes that the probes are chosen among, which takes quadratic time
  std::size_t medoids = 48;          ///< beyond these, a random order is as representative
  double medoid_size_penalty = 0.5;  ///< for each doubling of the operations, so that probes run quickly
  std::size_t nearby_for_each = 12;  ///< of the user's shapes, to show the tree where its thresholds lie
  std::size_t most_nearby = 500;     ///< more would get no times within a usual budget
  double nearby_octaves = 2;         ///< other models' sizes lie within about a factor of four
  double other_rows_share = 0.35;    ///< of nearby shapes take any m, since a model fixes only n and k
  std::size_t nearby_tries = 20;     ///< for each, since a workload of tiny shapes has few neighbours

  // Leaders, which are the fastest configurations on a shape.
  double close = 1.15;                ///< a time within this factor of the best may yet turn out to be the best
  std::size_t leaders = 2;            ///< the fastest may have been lucky
  std::size_t leaders_searched = 16;  ///< among the fastest, of which some compile a size in and cannot lead
  std::size_t next_shapes = 5;        ///< that a leader is tried on; it goes further from those where it leads
  std::size_t least_compared = 3;     ///< a time means something only beside others

  // New configurations.
  std::size_t candidates = 8;          ///< drawn for each that is built; more would trust the surrogate too far
  ByPhase unguided_share{0.2, 0.1};    ///< ignore the surrogate, or it would never learn where it is wrong
  ByPhase random_share{0.3, 0.1};      ///< are no mutation of a fast one, so that the search can leave a local optimum
  double specialised_share = 0.15;     ///< may compile a size in, which is a little faster but serves that size only
  ByPhase family_exponent{3, 6};       ///< on a family's relative speed, for its chance of being drawn
  double last_resort_exponent = 2;     ///< the same once only specialised configurations are left
  double least_family_weight = 0.02;   ///< so that no family is given up
  double untried_family_speed = 0.75;  ///< so that each gets an early turn
  std::size_t scored_neighbours = 3;   ///< a selector has few configurations, so each must suit similar shapes too
  std::size_t parent_odds = 2;         ///< one in this many takes the fastest as its parent, and so on down the ranking
  std::size_t further_change_odds = 2;  ///< parameters are coupled, as a tile is with its work-group
  std::size_t jump_odds = 4;  ///< one change in this many goes to any value, since lists are only roughly ordered
  int sample_tries = 2000, mutation_tries = 200;  ///< the rules and hints of some families pass few draws
  int most_misses = 16;  ///< shapes without a new configuration, in a batch; each costs thousands of draws
  std::size_t most_enumerated = 1 << 16;              ///< a space that can be walked through in a moment
  std::size_t listed_drawn = 400, listed_picked = 4;  ///< from a replayed table, where drawing is cheap

  // The surrogate model.
  std::size_t surrogate_trees = 16;  ///< it is fitted often, and only has to rank a few candidates
  std::size_t least_timings = 12;    ///< on a shape, for its best to mean something; of a family, to learn from
  std::size_t relearn_divisor = 10;  ///< fitting again after a tenth more timings keeps the total time linear
  int speed_exponent = 3;            ///< spends the forest on the differences among the fast ones
  std::size_t most_parameters = 64;  ///< an imported name may hold any number

  // The portfolio, which is the set that a selector would choose from.
  std::size_t portfolio = 20;         ///< as large as the fit's shortlist is by default
  std::size_t chosen = 12;            ///< of those run on every shape, since a tree seldom has more
  float likely_loss = 0.3F;           ///< estimates are rough, so what seems this far behind may still win
  std::size_t rechoose_divisor = 20;  ///< choosing again after a twentieth more timings keeps the total time linear
  std::size_t finalist_merit = 2, least_merit = 3;  ///< a timing counts 1, so what lost its one trial is left out
  std::size_t finalists = 4;                        ///< on a shape, since the least of many noisy times is a lucky one
  std::size_t few_configs = 20;                     ///< a space this small is cheaper to measure in full

  // Timing.
  Rounds quick_rounds{3, 1000};     ///< the fewest that have a median
  Rounds paired_rounds{3, 600};     ///< shorter, since a reference runs too
  Rounds finalist_rounds{7, 3000};  ///< few are timed so, and they decide
  double hopeless = 2.5;            ///< times a shape's best; a slower one is not worth a second call
  double latency_us = 30;           ///< a single call also waits for the queue, which a series does not

  // Drift.
  std::size_t anchor_every = 8;     ///< measurements, so that anchors cost an eighth of the time
  std::size_t most_unchecked = 64;  ///< cells that are remembered for repeating
  double drift_tolerance = 1.12;    ///< a leader's time is a lucky one, so it is always a little off
  std::size_t drift_proofs = 3;     ///< anchors in a row; fewer are a passing disturbance
  double new_reference_gain = 1.5;  ///< following every leader would let each lucky time lower the scale
  double correction_jump = 1.5;     ///< a larger one may be the reference's own bad sample
  double near_end = 0.97;  ///< of the budget; from here every measurement is checked, since no later anchor will be
  std::size_t last_measurements = 8;  ///< the same under a limit on measurements
  int last_shapes = 4;                ///< that are checked once nothing is left to measure

  // A sweep, for tuning a peer.
  std::size_t sweep_generations = 5;  ///< however many builds can run at once, so that later ones learn from earlier
  std::size_t sweep_tries = 2;        ///< times the goal; beyond that, nearly all fail on some shape
};

inline constexpr SearchConstants kSearch;

}  // namespace gemmsmith
