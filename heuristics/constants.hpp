// The numbers that steer the fit, each with its reason. docs/fitting.md explains the steps.
//
// A loss is the logarithm of a time over the best time, so a small one is also a share: 0.02 is 2% slower.
// A distance is that of ShapeEmbedding, in which a doubled size is about 1.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gemmsmith {

struct FitConstants {
  // The timing table.
  float noise = 0.02F;                 ///< a difference in loss that repeated measurements would not agree on
  double least_repeats = 10;           ///< fewer repeated cells do not tell a table's own noise
  float largest_spread = 0.3F;         ///< a repeat that is further off is a spike, and would swamp the mean
  std::size_t most_cells = 8'000'000;  ///< keeps a night's tuning within about a gigabyte
  std::size_t least_configs = 64;      ///< are kept however many shapes there are, so that the fit has a choice
  int merit_exponent = 8;  ///< on relative speed, so that only near-winners earn a place in a table that is cut

  // The shape embedding.
  double large_octave = 12;          ///< a size matters most near a tile's, so beyond 2^12 a doubling counts half
  float m_weight = 1.25F;            ///< the number of rows decides most often which kernel wins; n has the weight 1
  float k_weight = 0.75F;            ///< K and the batch scale all kernels much alike
  float alignment_weight = 0.15F;    ///< for each factor of two up to 16, which vector loads need; half of it for m
  float rhs_constant_distance = 2;   ///< packing B in each call favours other families
  float transpose_distance = 3;      ///< a transpose changes every load
  std::size_t most_searched = 5000;  ///< an even sample of more shapes has neighbours enough, and keeps the time linear

  // Drawing a shape near a given one.
  std::size_t similar_shapes = 5;  ///< to move towards; they also show how dense the shapes are
  double least_octaves = 0.1;      ///< so that even dense shapes vary
  double unchanged_share = 0.3;    ///< of sizes, since a model's layers share most of theirs
  double rerounded_share = 0.25;   ///< or roundness would seem to explain whatever sets a shape apart
  double borrowed_share = 0.15;    ///< for each octave: models combine the same few sizes in new ways

  // Estimating a cell that was not measured.
  std::size_t neighbours = 48;       ///< farther shapes would have next to no weight
  int levelling_turns = 8;           ///< of estimating shapes' and candidates' typical times from each other
  float distance_offset = 0.5F;      ///< keeps the weight of a very near shape finite
  float distance_exponent = -4;      ///< steep, so that the nearest few shapes decide
  float prior_disagreement = 0.01F;  ///< squared; with few cells in common, agreement is not taken on trust
  float least_shared_cells = 0.25F;  ///< stands in for none, which then counts as 20% of disagreement
  float disagreement_distance = 10;  ///< 10% of disagreement is as bad as a doubled size
  float far_distance = 12;           ///< at which a shape tells nothing about another
  float far_penalty = 0.7F;          ///< an estimate from that far counts as twice as slow
  float most_lead = 3;  ///< over the number of timed cells: the more there are, the less can an estimate beat them all

  // Spikes.
  std::size_t spike_neighbours = 5;   ///< must all contradict a time, so that a real step is not flattened
  float spike_distance = 0.5F;        ///< and must be this near, or the difference may be real
  float spike_tolerance = 0.1F;       ///< beyond their range and its width, which covers ordinary noise
  std::size_t spike_least_cells = 3;  ///< with fewer, nothing says which of a shape's times is the odd one

  // The shortlist.
  std::size_t enough_shapes = 4;  ///< a leaf covers many shapes, so its choice needs times on this many, or on half
  double luck_penalty = 0.15;     ///< times the noise and log(candidates): the best of many gains that much by luck
  double swap_share = 0.1;        ///< of a member's penalty is what a swap must save, or swapping would not end

  // Cost formulas. The points are of the mean score on three H100 tables, by benchmarks/score_domain.py.
  std::size_t least_rows = 24;  ///< a formula uses about that many terms, and fewer shapes show no pattern in noise
  std::array<std::int64_t, 8> occupancies{1, 2, 3, 4, 6, 8, 12, 16};  ///< with only 1, 2, 4 and 8: 0.2 points less
  double ridge = 0.03;            ///< 0.02 to 0.05 score alike, and 0.1 a tenth of a point less
  double correction_prior = 0.5;  ///< weight for no correction of a shape; correcting at all gains a tenth of a point
  double estimate_weight =
      0.1;                   ///< of a gap, which holds a formula in check; with next to none, a sparse table loses 1
  double doubt_penalty = 2;  ///< over the number of timings; without it, lucky newcomers cost a tuning 2 points
  double trust = 4;  ///< times the loss of a few thresholds may the formulas have, since they also hold on other shapes
  std::size_t most_contenders = 10;    ///< in a leaf, at about 12 ns each; 8 score 0.1 points less, and all 0.05 more
  double leaves_per_contender = 0.05;  ///< a rare winner is cheap to keep; half a leaf costs 0.05 points
  double prediction_penalty = 0.002;   ///< so that a plain leaf wins a tie
  /// Without formulas, a tree has use for few. With them, a GPU gains a point from 12 to 20, and a CPU builds slowly.
  std::size_t usual_kernels = 8, usual_cpu_kernels = 12, usual_gpu_kernels = 24;

  // Distillation.
  std::size_t synthetic_shapes = 8000;  ///< enough to place thresholds, in about a second
  double synthetic_octaves = 0.7;       ///< how far they stray; the forest knows little further out
  double formula_octaves = 2;           ///< formulas hold further out, and this many
  double swapped_share = 0.25;          ///< of their sizes change places, which together gains 0.2 points
  std::size_t forest_rows = 100'000;    ///< trees times shapes, since more shapes need fewer trees to be smooth
  std::size_t least_trees = 20, most_trees = 200;  ///< fewer are rough, and more only take longer
  std::size_t least_rows_for_remainders = 8;       ///< among fewer shapes, some test of a remainder fits by chance
  double own_share = 0.4;  ///< of the weight stays on the user's shapes, so that the tree still serves exactly those
  float estimate_penalty = 0.3F;     ///< on such a shape with mostly timed choices, an estimate is not worth its risk
  float fallback_loss = noise / 10;  ///< so that a choice that is legal wins a tie with one that falls back
  float generic_loss = 3;  ///< beyond the slowest that was measured, since nothing is known of the generic choice

  // Growing and pruning the tree. A leaf must save the sum of the first three.
  float leaf_penalty = noise / 2;        ///< 1% on one shape
  double leaf_penalty_per_shape = 3e-5;  ///< 0.003% of the geometric mean
  double leaf_penalty_for_noise = 0.08;  ///< times the table's noise and sqrt(shapes): what following the noise gains
  double leaves_per_kernel = 2;          ///< a configuration costs an application a build, and so more than a leaf
  std::size_t close_rounds = 3;       ///< for thresholds that formulas teach: so many times the shapes and the growing,
  float close_sharpness = 4;          ///< and this power of the speeds to split by; together 0.7 points
  int most_depth = 12;                ///< deeper nesting is no longer read
  double legal_sample_weight = 1e-3;  ///< for a leaf's fallback, the samples that never reach it only break ties

  // Evidence for a leaf, on the measured shapes alone.
  double least_measured_gain = 1e-3;  ///< any real gain will do, since the leaf has already paid its penalty
  double luck_deviations = 2;         ///< of the noise between repeats: what the luckiest choice gains on a leaf
  double least_agreement = 2.5;       ///< standard deviations, which noise reaches about once in a hundred
  double chance_deviations = 3;       ///< that the best of some thousand tests gains on noise

  // Preferring tests that are easy to read. Complexity runs from 0 for `m <= 1024` to about 1.
  double digits_per_complexity = 10;      ///< binary digits of the threshold, of which five give half
  double letters_per_complexity = 80;     ///< of the test's text, of which forty give the other half
  std::size_t most_letters = 40;          ///< longer tests are all equally hard to read
  double complexity_discount = 0.15;      ///< of a new split's gain
  double plainer_test_leaf_share = 0.5;   ///< of a leaf's penalty may be given up for a plainer test,
  double plainer_test_gain_share = 0.03;  ///< and this share of what the present test gains

  // The verdict.
  std::size_t enough_compared = 3;  ///< times on a shape, for its best to mean something
  std::size_t enough_sampled = 48;  ///< such shapes stand for a workload of any size; else two thirds of all are needed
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
