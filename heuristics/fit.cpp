#include "heuristics/fit.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "heuristics/acl.hpp"
#include "heuristics/distil.hpp"
#include "heuristics/grow.hpp"
#include "heuristics/portfolio.hpp"
#include "heuristics/shortlist.hpp"
#include "kernels/spec/catalog.hpp"
#include "kernels/spec/variables.hpp"

namespace gemmsmith {
namespace {

using Columns = std::vector<std::size_t>;

/// What a tree is fitted on. The first choice is always legal.
struct Lesson {
  std::vector<const Candidate*> sources;  ///< null for the generic choice
  std::vector<Choice> choices;
  Samples samples;
  std::vector<std::pair<std::size_t, std::size_t>> illegal = {};  ///< samples and choices

  /// For the samples from `first` on.
  void find_illegal(std::size_t first) {
    if (std::ranges::all_of(choices, &Choice::is_always_legal)) return;
    for (std::size_t row = first; row < samples.size(); ++row) {
      const Scope scope = problem_scope(samples.problems[row]);
      for (std::size_t i = 1; i < choices.size(); ++i) {
        if (!choices[i].guard.holds(scope)) illegal.emplace_back(row, i);
      }
    }
  }

  /// Where a choice is illegal it then costs what `stand_in` does, which is always legal, and a little more.
  void price_illegal_as(std::size_t stand_in) {
    for (const auto& [row, choice] : illegal) samples.losses[row][choice] = samples.losses[row][stand_in] + kNoise / 10;
  }

  void forbid_illegal() {
    for (const auto& [row, choice] : illegal) samples.losses[row][choice] = kFailure;
  }
};

/// Nothing is known of the generic choice, so it counts as slower than any that was measured.
void lead_with_generic(Shortlist& shortlist) {
  constexpr float kHopeless = 3;
  Columns columns(shortlist.members.size() + 1);
  std::iota(columns.begin() + 1, columns.end(), 0);
  shortlist.samples = shortlist.samples.with_choices(columns);
  shortlist.members.insert(shortlist.members.begin(), nullptr);
  for (std::size_t row = 0; row < shortlist.samples.size(); ++row) {
    const std::span<float> losses = shortlist.samples.losses[row];
    float slowest = 0;
    for (const float loss : losses) slowest = std::max(slowest, loss < kFailure ? loss : 0);
    losses.front() = slowest + kHopeless;
  }
}

/// The application's own shapes keep a fixed share of all weight, so that the tree still serves exactly those.
std::vector<double> kept_weights(const TimingTable& table, const Columns& shapes, std::vector<double> weights) {
  constexpr double kShare = 0.4;
  const auto is_own = [&](std::size_t row) { return table.shapes[shapes[row]].count > 0; };
  double own = 0;
  for (std::size_t row = 0; row < shapes.size(); ++row) own += is_own(row) ? weights[row] : 0;
  for (std::size_t row = 0; row < shapes.size(); ++row) {
    weights[row] *= is_own(row) ? kShare * static_cast<double>(shapes.size()) / own : kShare;
  }
  return weights;
}

Lesson lesson_for(const TimingTable& table, const Columns& shapes, const FitOptions& options) {
  constexpr std::size_t kSpares = 12;
  const bool has_tree = options.max_kernels > 1 && options.max_leaves > 1;
  Shortlist shortlist = shortlist_for(table, shapes, has_tree ? options.max_kernels + kSpares : 1);
  if (!shortlist.members.front()->choice.is_always_legal()) lead_with_generic(shortlist);
  Lesson lesson{shortlist.members, {}, std::move(shortlist.samples)};
  for (const Candidate* source : lesson.sources)
    lesson.choices.push_back(source != nullptr  ? source->choice
                             : options.for_mlgo ? acl_generic_choice()
                                                : generic_choice());
  lesson.find_illegal(0);
  if (has_tree && lesson.choices.size() > 1) {
    lesson.price_illegal_as(0);  // or the forest would take the edge of a guard for slowness
    add_neighbours(lesson.samples, kept_weights(table, shapes, lesson.samples.weights));
    lesson.find_illegal(shapes.size());
  }
  return lesson;
}

/// A leaf has to save 1% on one shape, 0.003% of the geometric mean, and what it could gain by following the noise.
double leaf_price_for(const TimingTable& table, const Columns& shapes) {
  const auto count = static_cast<double>(shapes.size());
  return kNoise / 2 + 3e-5 * count + 0.08 * table.noise_of(shapes) * std::sqrt(count);
}

/// By node and choice: the weighted loss of the samples that end there.
Matrix leaf_losses(const GrownTree& tree, const Samples& samples) {
  Matrix sums(tree.nodes.size(), samples.losses.columns());
  for (std::size_t row = 0; row < samples.size(); ++row) {
    for (std::size_t i = 0; i < sums.columns(); ++i) {
      sums[tree.leaf_of[row]][i] += static_cast<float>(samples.weights[row]) * samples.losses[row][i];
    }
  }
  return sums;
}

/// The best set for an oracle need not be the best for a tree, which cannot tell every two shapes apart. So the set
/// is chosen again for the tree's leaves, and the tree grown again for that set.
std::pair<Columns, GrownTree> fit_together(Lesson& lesson, const FitOptions& options, double leaf_price) {
  const Samples& samples = lesson.samples;
  const Splitter splitter(samples.problems, options.for_mlgo ? acl_features() : all_features());
  std::vector<bool> may_lead;
  for (const Choice& choice : lesson.choices) may_lead.push_back(choice.is_always_legal());
  // With the generic choice alone, no timing would be used at all.
  const std::size_t size = std::max<std::size_t>(options.max_kernels, lesson.sources.front() == nullptr ? 2 : 1);
  const double kernel_price = 2 * leaf_price;
  const auto grown_for = [&](const Columns& portfolio) {
    lesson.price_illegal_as(portfolio.front());
    GrownTree tree = grow_tree(samples.with_choices(portfolio), splitter, options.max_leaves, leaf_price);
    tree.cost += kernel_price * static_cast<double>(portfolio.size());
    return std::pair(portfolio, std::move(tree));
  };

  lesson.forbid_illegal();
  auto best = grown_for(choose_portfolio(samples.losses, samples.weights, may_lead, size, kernel_price));
  const Matrix sums = leaf_losses(best.second, samples);
  const Columns revised = choose_portfolio(sums, std::vector(sums.rows(), 1.0), may_lead, size, kernel_price);
  if (std::ranges::is_permutation(revised, best.first)) return best;
  auto other = grown_for(revised);
  return other.second.cost < best.second.cost ? other : best;
}

/// Gives each guarded leaf the always legal choice that does best on its samples, above all on those it turns away.
void choose_fallbacks(Tree& tree, const GrownTree& grown, Samples samples) {
  for (std::size_t row = 0; row < samples.size(); ++row) {
    const Choice& choice = tree.choices[tree.nodes[grown.leaf_of[row]].choice];
    if (choice.guard.constant() == 1 || choice.guard.holds(problem_scope(samples.problems[row])))
      samples.weights[row] *= 1e-3;
  }
  const Matrix sums = leaf_losses(grown, samples);
  for (std::size_t index = 0; index < tree.nodes.size(); ++index) {
    Node& leaf = tree.nodes[index];
    for (std::size_t i = 0; i < tree.choices.size(); ++i) {
      if (tree.choices[i].is_always_legal() && sums[index][i] < sums[index][leaf.fallback]) leaf.fallback = i;
    }
  }
}

/// Keeps only the choices that a leaf can return, in the order that a reader meets them.
FittedTree without_unused(const FittedTree& fitted) {
  FittedTree result{{{}, fitted.tree.nodes}, {}};
  std::map<std::size_t, std::size_t> renumbered;
  const auto keep = [&](std::size_t old) {
    if (renumbered.emplace(old, renumbered.size()).second) {
      result.tree.choices.push_back(fitted.tree.choices[old]);
      result.sources.push_back(fitted.sources[old]);
    }
    return renumbered.at(old);
  };
  for (Node& node : result.tree.nodes) {
    if (node.test) continue;
    const bool needs_fallback = !fitted.tree.choices[node.choice].is_always_legal();
    node.choice = keep(node.choice);
    node.fallback = needs_fallback ? keep(node.fallback) : node.choice;
  }
  return result;
}

}  // namespace

const Choice& generic_choice() {
  static const Choice choice = [] {
    const Catalog catalog;
    const Family& native = catalog.at("native");
    const Device unknown;
    return Choice::of(Kernel(native, native.starts.front().config, unknown, DataType::f32));
  }();
  return choice;
}

FittedTree fit_tree(const TimingTable& table, const std::vector<std::size_t>& shapes, const FitOptions& options) {
  Lesson lesson = lesson_for(table, shapes, options);
  const auto [portfolio, grown] = fit_together(lesson, options, leaf_price_for(table, shapes));
  FittedTree fitted{{{}, grown.nodes}, {}};
  for (const std::size_t column : portfolio) {
    fitted.tree.choices.push_back(lesson.choices[column]);
    fitted.sources.push_back(lesson.sources[column]);
  }
  choose_fallbacks(fitted.tree, grown, lesson.samples.with_choices(portfolio));
  return without_unused(fitted);
}

}  // namespace gemmsmith
