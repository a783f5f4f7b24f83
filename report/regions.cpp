#include "report/regions.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "core/variables.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/nearby.hpp"
#include "support/error.hpp"
#include "support/statistics.hpp"
#include "workloads/domain.hpp"

namespace gemmsmith {
namespace {

/// The table's own come first.
std::vector<Problem> problems_to_try(const TunedTree& before, const TunedTree& after, const TimingTable& table) {
  const Timings& timings = table.timings();
  std::vector<Problem> problems = problems_of(timings.shapes);
  const ShapeSampler sampler(problems);
  Random random(1);
  for (std::size_t i = 0; i < kFit.synthetic_shapes; ++i) {
    problems.push_back(sampler.draw(i % timings.shapes.size(), kFit.formula_octaves, random));
  }
  for (const std::string& text : std::set{before.evidence.domain, after.evidence.domain}) {
    if (text.empty()) continue;
    const Domain domain = located("the model's domain", [&] { return Domain(text); });
    std::ranges::copy(domain.draw(kFit.synthetic_shapes, timings.dtype, timings.device, random),
                      std::back_inserter(problems));
  }
  return problems;
}

Expression opposite_of(const Expression& test) {
  if (test.op() == Op::less_equal) return Expression::apply(Op::greater, test.operands());
  if (test.op() == Op::equal) return Expression::apply(Op::not_equal, test.operands());
  return test.op() == Op::logical_not ? test.operands().front() : Expression::apply(Op::logical_not, {test});
}

class RegionFinder {
 public:
  RegionFinder(const TunedTree& before, const TunedTree& after, const TimingTable& table)
      : trees_{&before.tree, &after.tree},
        table_(table),
        problems_(problems_to_try(before, after, table)),
        embeddings_(embeddings_of(problems_)) {
    for (const Problem& problem : problems_) scopes_.push_back(problem_scope(problem));
  }

  std::vector<ChangedRegion> find() {
    std::map<std::tuple<const Leaf*, const Leaf*, bool>, std::size_t> place_of;
    std::vector<std::vector<std::size_t>> members;
    for (std::size_t row = 0; row < problems_.size(); ++row) {
      if (choice(0, row) == choice(1, row)) continue;
      const std::tuple key(&trees_[0]->leaf_for(scopes_[row]), &trees_[1]->leaf_for(scopes_[row]), became_untimed(row));
      if (place_of.emplace(key, members.size()).second) members.emplace_back();
      members[place_of.at(key)].push_back(row);
    }
    std::vector<ChangedRegion> regions;
    for (const std::vector<std::size_t>& rows : members) regions.push_back(region_of(rows));
    std::ranges::stable_sort(regions, std::greater(), &ChangedRegion::share);
    return regions;
  }

 private:
  [[nodiscard]] const std::string& choice(std::size_t side, std::size_t row) const {
    return trees_.at(side)->choices[trees_.at(side)->select(problems_[row])].config.text;
  }

  [[nodiscard]] bool became_untimed(std::size_t row) const {
    const auto has_time = [&](std::size_t side) {
      const std::optional<std::size_t> config = table_.find_config(choice(side, row));
      return config && table_.has_time(*config) && !table_.is_ruled_out(*config);
    };
    return has_time(0) && !has_time(1);
  }

  /// Of the choices for `row`, on a shape of the table.
  [[nodiscard]] std::optional<double> ratio_on(std::size_t shape, std::size_t row) const {
    const Cell was = table_.cell(choice(0, row), problems_[shape]);
    const Cell is = table_.cell(choice(1, row), problems_[shape]);
    return was.is_timed() && is.is_timed() ? std::optional(is.time_us / was.time_us) : std::nullopt;
  }

  ChangedRegion region_of(const std::vector<std::size_t>& rows) {
    const std::size_t first = rows.front();
    ChangedRegion region{condition_at(first), problems_[first], choice(0, first), choice(1, first),
                         static_cast<double>(rows.size()) / static_cast<double>(problems_.size())};
    std::vector<double> ratios;
    for (const std::size_t row : rows) {
      if (const auto ratio = row < table_.shape_count() ? ratio_on(row, row) : std::nullopt) ratios.push_back(*ratio);
    }
    region.pairs = ratios.size();
    if (became_untimed(first)) region.ratio = std::numeric_limits<double>::infinity();
    if (!ratios.empty()) region.ratio = geometric_mean(ratios);
    std::vector<std::size_t> shapes(table_.shape_count());
    std::iota(shapes.begin(), shapes.end(), 0);
    for (const Neighbour& near : nearest(embeddings_, first, shapes, region.ratio ? 0 : kFit.neighbours)) {
      if (!region.ratio) region.ratio = ratio_on(near.index, first);
    }
    return region;
  }

  /// The tests on the row's way through both trees, less those that the others imply on all problems that were tried.
  std::string condition_at(std::size_t row) {
    std::vector<Expression> tests;
    for (const Tree* tree : trees_) {
      std::vector<Step> path;
      std::ignore = tree->select(problems_[row], &path);
      const bool predicts = tree->leaf_for(scopes_[row]).predicts();
      for (const auto& [test, held, is_guard] : path) {
        if (!is_guard || (!held && !predicts)) tests.push_back(held ? test : opposite_of(test));
      }
    }
    std::vector<std::size_t> broken(problems_.size());
    for (const Expression& test : tests) {
      for (const std::size_t other : rows_against(test)) ++broken[other];
    }
    Expression condition(1);
    for (const Expression& test : tests) {
      const std::vector<std::size_t>& against = rows_against(test);
      if (std::ranges::any_of(against, [&](std::size_t other) { return broken[other] == 1; })) {
        condition = both(condition, test);
      } else {
        for (const std::size_t other : against) --broken[other];
      }
    }
    return condition.constant() ? "everywhere" : condition.text();
  }

  const std::vector<std::size_t>& rows_against(const Expression& test) {
    const auto [entry, is_new] = rows_against_.try_emplace(test.text());
    for (std::size_t row = 0; is_new && row < scopes_.size(); ++row) {
      if (!test.holds(scopes_[row])) entry->second.push_back(row);
    }
    return entry->second;
  }

  std::array<const Tree*, 2> trees_;
  const TimingTable& table_;
  std::vector<Problem> problems_;
  std::vector<ShapeEmbedding> embeddings_;
  std::vector<Scope> scopes_;
  std::map<std::string, std::vector<std::size_t>> rows_against_;  ///< by a test's text
};

}  // namespace

std::vector<ChangedRegion> changed_regions(const TunedTree& before, const TunedTree& after, const TimingTable& table) {
  return table.shape_count() > 0 ? RegionFinder(before, after, table).find() : std::vector<ChangedRegion>();
}

}  // namespace gemmsmith
