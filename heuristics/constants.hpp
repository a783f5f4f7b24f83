// The numbers that steer the fit, each with its reason. docs/fitting.md explains the steps.
//
// A loss is the logarithm of a time over the best time, so a small one is also a share: 0.02 is 2% slower.
// A distance is that of ShapeEmbedding, in which a doubled size is 1. Points are of a mean score in percent, by
// benchmarks/score_tables.py on the public tables, or for formulas by score_domain.py on three H100 tables.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gemmsmith {

struct FitConstants {
  // The timing table.
  float noise = 0.02F;          ///< nine in ten of an H100's times repeat within this. A leaf must save half of it.
  double least_repeats = 10;    ///< fewer repeated cells do not tell a table's own noise
  float largest_spread = 0.3F;  ///< a repeat that is further off is a spike, and would swamp the mean
  std::size_t most_cells = 8'000'000;  ///< keeps a night's tuning within about a gigabyte
  std::size_t least_compared = 3;      ///< times on a shape, for its best to mean something and an odd one to show
  std::size_t enough_shapes = 4;  ///< a leaf covers many shapes, so its choice needs times on this many, or on half

  // Similar shapes.
  float large_octave = 12;  ///< a size matters most near a tile's, so beyond 2^12 a doubling counts half; 0.2 points
  float m_weight =
      1.25F;  ///< m decides most often, and k and b, which scale all kernels alike, as much less; 0.15 points
  float alignment_weight = 0.15F;    ///< for each factor of two up to 16, which vector loads need; gains 0.1 points
  float flag_distance = 3;           ///< a transpose, or packing B in each call, favours other families
  std::size_t most_searched = 5000;  ///< an even sample of more shapes has neighbours enough, and keeps the time linear
  std::size_t similar_shapes = 5;    ///< of each shape; they also show how dense the shapes are
  double unchanged_share = 0.3;      ///< of a made-up shape's sizes, since a model's layers share most of theirs
  double rerounded_share = 0.25;     ///< of them, or roundness would seem to explain too much; gains up to 0.2 points
  double borrowed_share = 0.06;      ///< of them, times the square of the octaves; thresholds gain 0.5 points

  // Estimating a cell that was not measured. The points are with a tenth of the cells.
  std::size_t neighbours = 48;       ///< farther shapes would have next to no weight
  float distance_exponent = -4;      ///< steep, so that the nearest few shapes decide
  float disagreement_distance = 10;  ///< 10% of disagreement is as bad as a doubled size; gains up to 0.5 points
  int levelling_turns = 8;           ///< of estimating shapes' and candidates' typical times from each other
  float distance_offset = 0.5F;      ///< keeps the weight of a very near shape finite
  float prior_disagreement = 0.01F;  ///< squared; with few cells in common, agreement is not taken on trust
  float least_shared_cells = 0.25F;  ///< stands in for none, which then counts as 20% of disagreement
  float far_distance = 12;           ///< at which a shape tells nothing about another
  float far_penalty = 0.7F;          ///< an estimate from that far counts as twice as slow; gains up to 24 points
  float most_lead = 3;  ///< over the number of timed cells: the more there are, the less can an estimate beat them all
  float spike_distance = 0.5F;   ///< similar shapes this near overrule a time; gains 1.3 points on a table with spikes
  float spike_tolerance = 0.1F;  ///< if it lies this far beyond their range and its width

  // Cost formulas.
  std::size_t least_rows = 24;  ///< a formula uses about that many terms, and fewer shapes show no pattern in noise
  std::array<std::int64_t, 8> occupancies{1, 2, 3, 4, 6, 8, 12, 16};  ///< with only 1, 2, 4 and 8: 0.2 points less
  double ridge = 0.03;            ///< 0.02 to 0.05 score alike, and 0.1 a tenth of a point less
  double correction_prior = 0.5;  ///< weight for no correction of a shape; correcting at all gains a tenth of a point
  double estimate_weight = 0.1;   ///< of a gap, which holds a formula in check; a sparse table gains a point
  double doubt_penalty = 2;       ///< over the number of timings; without it, lucky newcomers cost a tuning 2 points
  double trust = 4;  ///< times the loss of a few thresholds may the formulas have, since they also hold on other shapes
  std::size_t most_contenders = 10;    ///< in a leaf, at about 12 ns each; 8 score 0.1 points less, and all 0.05 more
  double leaves_per_contender = 0.05;  ///< a rare winner is cheap to keep; half a leaf costs 0.05 points
  double prediction_penalty = 0.002;   ///< so that a plain leaf wins a tie
  /// Without formulas, a tree has use for few. With them, a GPU gains a point from 12 to 20, and a CPU builds slowly.
  std::size_t usual_kernels = 8, usual_cpu_kernels = 12, usual_gpu_kernels = 24;

  // Made-up shapes.
  std::size_t synthetic_shapes = 8000;  ///< enough to place thresholds, in about a second
  double synthetic_octaves = 0.7;       ///< how far they stray; the forest knows little further out
  double formula_octaves = 2;           ///< formulas hold further out, and other models' sizes lie about this near
  std::size_t trees = 200;              ///< of the forest; more only take longer
  std::size_t forest_rows = 100'000;    ///< trees times shapes, since more shapes need fewer trees to be smooth
  std::size_t least_rows_for_remainders = 8;  ///< among fewer, some test of a remainder fits by chance; 0.1 points
  double own_share = 0.4;  ///< of the weight stays on the user's shapes, so that the tree still serves exactly those
  float estimate_penalty = 0.3F;  ///< on such a shape with mostly timed choices, an estimate is not worth its risk
  float generic_loss = 3;  ///< beyond the slowest that was measured, since nothing is known of the generic choice

  // Growing and pruning the tree.
  double leaf_penalty_per_shape = 3e-5;  ///< 0.003% of the geometric mean; a third fewer leaves, at the same score
  double leaf_penalty_for_noise = 0.08;  ///< times the table's noise and sqrt(shapes): what following the noise gains
  double leaves_per_kernel = 2;          ///< a configuration costs an application a build, and so more than a leaf
  std::size_t close_effort = 3;       ///< for thresholds that formulas teach: so many times the shapes and the growing,
  float close_sharpness = 4;          ///< and this power of the speeds to split by; together 0.7 points
  int most_depth = 12;                ///< deeper nesting is no longer read
  double significance = 2.5;          ///< standard deviations, which noise reaches about once in a hundred
  double most_letters = 40;           ///< longer tests are all equally hard to read
  double complexity_discount = 0.15;  ///< of a new split's gain; up to 0.1 points
  double plainer_test_share = 0.03;   ///< of what a test gains may be given up for a plainer one

  // The verdict.
  std::size_t enough_sampled = 48;  ///< shapes stand for a workload of any size; else two thirds of all are needed
  std::size_t enough_configs = 32;  ///< with fewer, a search has hardly left its starting points,
  double small_space = 256;         ///< unless the families have no more combinations than this
  double tolerable_noise = 0.1;     ///< beyond it, the best few on a shape can seldom be told apart
  double poor_mean = 0.9, poor_fifth_percentile = 0.65;  ///< of an audit; thresholds without formulas score about that

  // Scores.
  std::size_t folds = 5;        ///< each costs a fit
  double failure_share = 0.01;  ///< not 0, which would leave a geometric mean with nothing else to say
  double generic_slowdown = 2;  ///< over a shape's slowest time, for the generic choice, which has none
};

inline constexpr FitConstants kFit;

}  // namespace gemmsmith
