// The numbers that steer the search, each with its reason. docs/fitting.md explains the phases.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gemmsmith {

struct SearchConstants {
  /// A value that is larger or smaller while exploring than later.
  struct ByPhase {
    double exploring, later;

    [[nodiscard]] constexpr double at(bool is_exploring) const { return is_exploring ? exploring : later; }
  };

  // Shares of the budget.
  double explore_until = 0.25;   ///< builds are dear, so most new configurations are tried early and on few shapes
  double refine_until = 0.55;    ///< leaves time to run the chosen set on every shape, and the baseline
  double before_hunt = 0.6;      ///< with a domain, those two are shares of this, and the hunt has all the rest
  double audit_share = 0.12;     ///< of a `run`: on a GPU, about 150 shapes, whose mean is known to half a point
  double baseline_share = 0.09;  ///< at most a tenth, with the moment that it takes to cut a measurement short
  std::array<double, 2> checks_from{
      0.8, 0.93};  ///< the second is for later finalists; no new configuration comes after the first

  // Batches.
  std::size_t builds_per_job = 3;    ///< in a batch, so that no worker that compiles runs dry
  std::size_t least_width = 6;       ///< new configurations in a batch, since planning one has a cost
  std::size_t replay_width = 24;     ///< as with eight workers that compile
  std::size_t trials_per_build = 4;  ///< a batch takes this many times more trials if they need no build

  // Shapes.
  std::size_t probes = 8;  ///< few enough that each leader can run on all
  std::size_t medoid_sample =
      256;  ///< shapes that the probes are chosen among; over random ones they gain 0.3 to 1.3 points
  double medoid_size_penalty = 0.5;  ///< for each doubling of the operations, so that probes run quickly
  std::size_t nearby_for_each = 6;   ///< of the user's shapes, to show the tree where its thresholds lie
  std::size_t most_nearby = 240;     ///< more would get no times within a usual budget
  double other_rows_share = 0.35;    ///< of nearby shapes take any m, since a model fixes only n and k
  std::size_t nearby_tries = 20;     ///< for each, since a workload of tiny shapes has few neighbours

  std::size_t most_drawn = 3000;   ///< from a domain; the formulas gain little beyond a tenth of that
  std::size_t draws_for_each = 4;  ///< shape that is hunted. Over taking any, 160 shapes then score 0.3 points more.

  // Leaders. A shape's leader is its fastest configuration.
  double close = 1.15;    ///< a time within this factor of the best may yet turn out to be the best
  double as_good = 1.03;  ///< within this factor, a change of the winner is not worth locating

  // New configurations.
  std::size_t candidates = 8;  ///< drawn for each that is built; more would trust the surrogate too far
  /// The share that ignores the surrogate, or it would never learn where it is wrong. As many are no mutation of a fast
  /// one, so that the search can leave a local optimum, and after exploring as many may compile a size in.
  ByPhase curiosity{0.25, 0.1};
  ByPhase family_exponent{3, 6};      ///< on a family's relative speed, for its chance of being drawn
  double least_family_weight = 0.02;  ///< so that no family is given up
  std::size_t jump_odds = 4;  ///< one change in this many goes to any value, since lists are only roughly ordered
  int tries = 2000;           ///< the rules and hints of some families pass few draws
  int most_misses = 16;       ///< shapes without a new configuration, in a batch; each costs thousands of draws
  double most_enumerated = 1 << 16;                   ///< a space that can be walked through in a moment
  double most_exhaustive = 1 << 20;                   ///< and in a minute, to count its legal configurations
  std::size_t listed_drawn = 400, listed_picked = 4;  ///< from a replayed table, where drawing is cheap

  // The surrogate model.
  std::size_t surrogate_trees = 16;  ///< it is fitted often, and only has to rank a few candidates
  std::size_t least_timings = 12;    ///< on a shape, for its best to mean something; of a family, to learn from
  int speed_exponent = 3;            ///< spends the forest on the differences among the fast ones
  std::size_t most_parameters = 64;  ///< an imported name may hold any number

  // The shortlist, from which the fit would choose a tree's configurations.
  std::size_t spare_members = 12;    ///< beyond a tree's limit, of which a third run on every shape too
  float likely_loss = 0.3F;          ///< estimates are rough, so what seems this far behind may still win
  float benefit_of_doubt = 8;        ///< over a member's timings: how much further behind a formula may have it
  std::size_t relearn_divisor = 10;  ///< learning again after a tenth more timings keeps the total time linear

  std::size_t few_configs = 20;  ///< a space this small is cheaper to measure in full

  // Timing.
  int rounds = 3;               ///< the fewest that have a median
  int side_by_side_rounds = 5;  ///< so that each member is likely to have an undisturbed one
  double round_us = 1000;       ///< the same for both, so that their times compare
  double gpu_round_us = 400;    ///< on a GPU's own clock, which is steadier

  double hopeless = 2.5;  ///< times a shape's best; a slower one is not worth a second sample

  // Private memory.
  std::int64_t harmless_private_bytes = 64;  ///< a few spilled registers may lie outside the loop
  std::size_t spills_as_evidence = 3;        ///< of a family, which lose before the rest are left out

  // Comparing side by side.
  std::size_t side_by_side = 4;     ///< configurations at once; more would lie far apart in time
  double side_by_side_share = 0.2;  ///< of the measurements, while there is anything else to measure
  double negligible = 0.01;         ///< a difference that is known this well no longer matters
  std::size_t most_meetings = 12;   ///< of two configurations; on a noisy machine, a tie never becomes clear
  std::size_t most_alone = 16;      ///< times on a shape before a comparison has to show the device's pace
  double longest_stall_us = 5000;   ///< that a busy machine adds to a short call: one time slice

  // The audit that ends a `run`.
  std::size_t measurements_per_audited = 50;                  ///< shape, which takes about as long as ten measurements
  std::size_t audited_winners = 24, audited_cpu_winners = 2;  ///< rivals from the database; each needs four builds

  // The search for a peer's parameters.
  std::size_t peer_generations = 5;  ///< however many builds can run at once, so that later ones learn from earlier
  std::size_t peer_tries = 2;        ///< times the goal; beyond that, nearly all fail on some shape
};

inline constexpr SearchConstants kSearch;

}  // namespace gemmsmith
