#include "heuristics/fit/formulas.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/variables.hpp"
#include "heuristics/constants.hpp"
#include "heuristics/fit/least_squares.hpp"

namespace gemmsmith {
namespace {

/// What one configuration takes on one shape.
struct Observation {
  std::size_t row;
  double time_us;
  double speed;  ///< relative to the shape's best
  bool is_timed;

  /// The nearer the configuration is to winning, the more the shape matters.
  [[nodiscard]] double weight() const { return std::min(speed, 1.0) * (is_timed ? 1 : kFit.estimate_weight); }
};

std::span<float> add_terms(Matrix& terms, const Work& work, const CountedProblem& problem) {
  const std::span row = terms.add_row();
  std::ranges::transform(work.terms(problem), row.begin(),
                         [](std::int64_t count) { return static_cast<float>(count); });
  return row;
}

void scale(std::span<float> terms, double factor) {
  for (float& term : terms) term *= static_cast<float>(factor);
}

/// The fit of one configuration's formula, which minimises the relative error.
class FormulaFit {
 public:
  /// Takes the occupancy that fits best.
  FormulaFit(Work work, std::vector<Observation> observations, const std::vector<CountedProblem>& problems)
      : observations_(std::move(observations)), work_(work) {
    for (const std::int64_t occupancy : kFit.occupancies) {
      work.occupancy = occupancy;
      Matrix terms(0, kTermCount);
      for (const Observation& each : observations_) {
        scale(add_terms(terms, work, problems[each.row]), each.weight() / each.time_us);
      }
      if (LinearFit fit = solved(terms); fit.error < fit_.error) {
        std::tie(work_, terms_, fit_) = std::tuple(work, std::move(terms), std::move(fit));
      }
    }
  }

  /// Adds the logarithm of each time over its prediction, and its weight, to the sums of its row.
  void add_errors(std::vector<double>& errors, std::vector<double>& weights) const {
    for (std::size_t i = 0; i < observations_.size(); ++i) {
      const double weight = std::pow(observations_[i].weight(), 2);
      errors[observations_[i].row] -= weight * std::log(predicted_share(i));
      weights[observations_[i].row] += weight;
    }
  }

  /// For times that are divided by the correction of their row. A shape now also matters if the configuration only
  /// seemed near to winning, since that error would make a selector choose it.
  void refit(const std::vector<double>& corrections) {
    for (std::size_t i = 0; i < observations_.size(); ++i) {
      Observation& each = observations_[i];
      const double share = predicted_share(i) * corrections[each.row];
      const double old_weight = each.weight();
      each.speed /= std::min(share, 1.0);
      scale(terms_[i], corrections[each.row] * each.weight() / old_weight);
    }
    fit_ = solved(terms_);
  }

  [[nodiscard]] Matrix timed_terms() const {
    Matrix timed(0, kTermCount);
    for (std::size_t i = 0; i < observations_.size(); ++i) {
      if (observations_[i].is_timed) std::ranges::copy(terms_[i], timed.add_row().begin());
    }
    return timed;
  }

  /// It errs on the slow side if it rests on a few timings and many estimates.
  [[nodiscard]] CostFormula formula() const {
    const auto timed = static_cast<double>(std::ranges::count(observations_, true, &Observation::is_timed));
    const double doubt = 1 / timed - 1 / static_cast<double>(observations_.size());
    CostFormula formula{work_};
    std::ranges::transform(fit_.weights, formula.weights.begin(), [&](double weight_us) {
      const double weight = weight_us * kFemtosecondsInUs * (1 + kFit.doubt_penalty * doubt);
      return static_cast<Femtoseconds>(std::llround(std::min(weight, 0x1p53)));  // as far as JSON has whole numbers
    });
    return formula;
  }

 private:
  [[nodiscard]] LinearFit solved(const Matrix& terms) const {
    std::vector<float> targets;
    for (const Observation& each : observations_) targets.push_back(static_cast<float>(each.weight()));
    return non_negative_least_squares(terms, targets, kFit.ridge);
  }

  /// The prediction over the time.
  [[nodiscard]] double predicted_share(std::size_t i) const {
    constexpr double kLeast = 0.01;  // in place of none at all
    return std::max(
        std::inner_product(terms_[i].begin(), terms_[i].end(), fit_.weights.begin(), 0.0) / observations_[i].weight(),
        kLeast);
  }

  std::vector<Observation> observations_;
  Work work_;
  Matrix terms_{0, 0};  ///< by observation, times its weight over its time
  LinearFit fit_{{}, std::numeric_limits<double>::infinity()};
};

}  // namespace

Formulas::Formulas(const CandidateTable& table, const std::vector<std::size_t>& shapes, const Shortlist& shortlist) {
  const std::vector<CountedProblem> problems(shortlist.samples.problems.begin(), shortlist.samples.problems.end());
  std::vector<FormulaFit> fits;
  for (const Candidate* member : shortlist.members) {
    std::vector<Observation> observations;
    for (std::size_t row = 0; row < shapes.size(); ++row) {
      const Cell& cell = member->cells[shapes[row]];
      if (!cell.is_timed() && cell.state != Cell::State::unmeasured) continue;
      const double best_us = table.best_us[shapes[row]];
      const double time_us =
          cell.is_timed() ? cell.ranked_us : best_us * std::exp(shortlist.samples.losses[row][fits.size()]);
      observations.push_back({row, time_us, best_us / time_us, cell.is_timed()});
    }
    fits.emplace_back(member->work.value_or(Work()), std::move(observations), problems);
    guards_.push_back(member->choice.guard);
  }

  // What all formulas get wrong on a shape, as when its matrices fit in a cache, changes no choice. So it is taken out.
  std::vector<double> corrections(problems.size());
  std::vector<double> weights(problems.size(), kFit.correction_prior);
  for (const FormulaFit& fit : fits) fit.add_errors(corrections, weights);
  std::ranges::transform(corrections, weights, corrections.begin(), [](double x, double y) { return std::exp(x / y); });
  for (FormulaFit& fit : fits) {
    fit.refit(corrections);
    formulas_.push_back(fit.formula());
    evidence_.push_back(fit.timed_terms());
  }
}

Matrix Formulas::losses(const std::vector<Problem>& problems) const {
  Matrix losses(0, formulas_.size());
  for (const Problem& problem : problems) {
    const CountedProblem counted(problem);
    const Scope scope = problem_scope(problem);
    const std::span<float> row = losses.add_row();
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = guards_[i].holds(scope) ? std::log(1 + static_cast<float>(formulas_[i].time(counted))) : kFailure;
    }
    make_relative(row);
  }
  return losses;
}

double Formulas::doubt(const Problem& problem) const {
  const Matrix predicted = losses({problem});
  const auto winner = to_size(std::ranges::min_element(predicted[0]) - predicted[0].begin());
  const CountedProblem counted(problem);
  Matrix terms(0, kTermCount);
  const auto time = static_cast<double>(formulas_[winner].time(counted));
  scale(add_terms(terms, formulas_[winner].work, counted), kFemtosecondsInUs / (time + 1));
  return leverage(evidence_[winner], terms[0], kFit.ridge);
}

}  // namespace gemmsmith
