#include "heuristics/fit.hpp"

#include <algorithm>
#include <map>

#include "heuristics/distil.hpp"
#include "heuristics/grow.hpp"
#include "heuristics/portfolio.hpp"
#include "kernels/spec/catalog.hpp"
#include "kernels/spec/variables.hpp"

namespace gemmsmith {
namespace {

using Portfolio = std::vector<const Candidate*>;

/// A leaf covers the shapes around those that it was fitted on, which is reckless with a candidate that was tried on
/// only a few. The bar is half of its legal shapes, and is lowered for all if some shape would be left without a time.
std::vector<std::size_t> well_measured(const TimingTable& table, const std::vector<std::size_t>& shapes) {
  std::vector<double> coverage;
  for (const Candidate& candidate : table.candidates) {
    double legal = 0;
    double tried = 0;
    for (const std::size_t shape : shapes) {
      const Cell::State state = candidate.cells[shape].state;
      legal += state != Cell::State::illegal ? 1 : 0;
      tried += state == Cell::State::timed || state == Cell::State::failed ? 1 : 0;
    }
    coverage.push_back(tried / std::max(legal, 1.0));
  }
  double needed = 0.5;
  for (const std::size_t shape : shapes) {
    double most = 0;
    for (std::size_t i = 0; i < coverage.size(); ++i) {
      if (table.candidates[i].cells[shape].is_timed()) most = std::max(most, coverage[i]);
    }
    needed = std::min(needed, most / 2);
  }
  std::vector<std::size_t> eligible;
  for (std::size_t i = 0; i < coverage.size(); ++i) {
    if (coverage[i] >= needed) eligible.push_back(i);
  }
  return eligible;
}

/// Its first member is always legal: a candidate if there is one, else null for the generic choice.
Portfolio portfolio_for(const TimingTable& table, const std::vector<std::size_t>& shapes, std::size_t size) {
  const std::vector<std::size_t> eligible = well_measured(table, shapes);
  Portfolio portfolio;
  if (std::none_of(eligible.begin(), eligible.end(),
                   [&](auto i) { return table.candidates[i].choice.is_always_legal(); })) {
    portfolio.push_back(nullptr);
  }
  for (const std::size_t i :
       choose_portfolio(table, shapes, eligible, std::max<std::size_t>(size - portfolio.size(), 1))) {
    portfolio.push_back(&table.candidates[i]);
  }
  return portfolio;
}

/// Where a member is illegal it costs what the first member does, which can always stand in, and a little more.
double illegal_loss(const Sample& sample) { return sample.losses.front() + kNoise / 10; }

std::vector<Sample> samples_for(const TimingTable& table, const std::vector<std::size_t>& shapes,
                                const Portfolio& portfolio) {
  const std::vector<double> weights = weights_of(table, shapes);
  const Candidate unmeasured{0, {}, std::vector<Cell>(table.shapes.size())};
  std::vector<Sample> samples;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    Sample& sample = samples.emplace_back(Sample{table.shapes[shapes[i]].problem, weights[i], {}});
    for (const Candidate* member : portfolio) {
      const Candidate& candidate = member != nullptr ? *member : unmeasured;
      const bool is_illegal = candidate.cells[shapes[i]].state == Cell::State::illegal;
      sample.losses.push_back(is_illegal ? illegal_loss(sample) : lost_time(table, candidate, shapes[i]));
    }
  }
  return samples;
}

/// The measured samples keep a share of the weight, so that the tree still serves the shapes that were tuned.
void add_neighbours(std::vector<Sample>& samples, const std::vector<Choice>& choices) {
  constexpr double kMeasuredShare = 0.3;
  std::vector<Sample> neighbours = estimated_neighbours(samples);
  for (Sample& sample : samples) sample.weight *= kMeasuredShare;
  for (Sample& neighbour : neighbours) {
    neighbour.weight *= 1 - kMeasuredShare;
    const Scope scope = problem_scope(neighbour.problem);
    for (std::size_t i = 1; i < choices.size(); ++i) {
      if (!choices[i].guard.holds(scope)) neighbour.losses[i] = illegal_loss(neighbour);
    }
    samples.push_back(std::move(neighbour));
  }
}

/// Gives each guarded leaf the always legal choice that does best on its samples, above all on those it turns away.
void choose_fallbacks(Tree& tree, const std::vector<Sample>& samples) {
  std::map<std::size_t, std::vector<double>> losses_by_leaf;
  for (const Sample& sample : samples) {
    const Scope scope = problem_scope(sample.problem);
    const std::size_t leaf = tree.leaf_for(scope);
    const double weight = sample.weight * (tree.choices[tree.nodes[leaf].choice].guard.holds(scope) ? 1e-3 : 1);
    std::vector<double>& losses = losses_by_leaf.try_emplace(leaf, tree.choices.size()).first->second;
    for (std::size_t i = 0; i < losses.size(); ++i) losses[i] += weight * sample.losses[i];
  }
  for (const auto& [index, losses] : losses_by_leaf) {
    Node& leaf = tree.nodes[index];
    for (std::size_t i = 0; i < losses.size(); ++i) {
      if (tree.choices[i].is_always_legal() && losses[i] < losses[leaf.fallback]) leaf.fallback = i;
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

Cell FittedTree::chosen_cell(const TimingTable& table, std::size_t shape) const {
  const Candidate* source = sources[tree.select(table.shapes[shape].problem)];
  return source != nullptr ? source->cells[shape] : Cell{};
}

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
  FittedTree fitted{{}, portfolio_for(table, shapes, options.max_kernels)};
  for (const Candidate* source : fitted.sources) {
    fitted.tree.choices.push_back(source != nullptr ? source->choice : generic_choice());
  }
  std::vector<Sample> samples = samples_for(table, shapes, fitted.sources);
  if (fitted.sources.size() > 1 && options.max_leaves > 1) add_neighbours(samples, fitted.tree.choices);
  fitted.tree.nodes = grow_tree(samples, options.max_leaves, kNoise).nodes;
  choose_fallbacks(fitted.tree, samples);
  return without_unused(fitted);
}

}  // namespace gemmsmith
