#include "report/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "acl/mlgo_model.hpp"
#include "heuristics/fit/candidates.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "report/noise.hpp"
#include "support/error.hpp"
#include "support/statistics.hpp"

namespace gemmsmith {
namespace {

using Logarithms = std::vector<double>;

constexpr double kNever = std::numeric_limits<double>::infinity();

double time_or_never(const Cell& cell) {
  if (cell.is_timed()) return cell.time_us;
  return kNever;
}

Change shape_change(const Problem& problem, double old_us, double new_us, std::string detail) {
  const auto known = [](double us) { return us < kNever ? std::optional(us) : std::nullopt; };
  return {Change::Kind::shape, problem.text(), new_us / old_us, 1, known(old_us), known(new_us), std::move(detail)};
}

std::string succession(const std::string& before, const std::string& after) {
  if (after.empty()) return "nothing has a time, where the best was " + before;
  return before == after || before.empty() ? after : before + " -> " + after;
}

void conclude(Comparison& comparison, std::vector<double> ratios) {
  comparison.shapes = ratios.size();
  std::erase_if(ratios, [](double ratio) { return ratio == 0 || ratio == kNever; });
  if (!ratios.empty()) comparison.ratio = geometric_mean(ratios);
  std::ranges::stable_sort(comparison.changes, {}, [](const Change& c) { return std::pair(c.kind, -c.ratio); });
}

struct BestTimes {
  double best_us = kNever;
  std::string winner;
  double shared_us = kNever;  ///< the best of what the other tuning tried too
  std::string shared_winner;
  bool has_shared = false;
  bool is_called = false;
};

/// The best times of a tuning, beside those of another.
std::map<Problem, BestTimes> best_times_beside(const TimingTable& own, const TimingTable& other) {
  const Timings& timings = own.timings();
  // A new parameter renames every configuration, and then the family as a whole is what both tried.
  std::set<std::string> renamed;
  for (const auto& entry : other.timings().families) renamed.insert(entry.first);
  for (const Config& config : timings.configs) {
    if (other.find_config(config.text)) renamed.erase(config.family);
  }
  std::map<Problem, BestTimes> best_times;
  for (const Attempt& attempt : timings.attempts) {
    const Config& config = timings.configs[attempt.config];
    const Shape& shape = timings.shapes[attempt.shape];
    if (timings.is_baseline(attempt.config)) continue;
    BestTimes& best = best_times[shape.problem];
    best.is_called = shape.count > 0;
    const double us = time_or_never(own.cell(config.text, shape.problem));
    if (us < best.best_us) std::tie(best.best_us, best.winner) = std::pair(us, config.text);
    if (renamed.contains(config.family) || other.cell(config.text, shape.problem).state != Cell::State::unmeasured) {
      if (us < best.shared_us) std::tie(best.shared_us, best.shared_winner) = std::pair(us, config.text);
      best.has_shared = true;
    }
  }
  std::erase_if(best_times, [](const auto& entry) { return !entry.second.is_called; });
  return best_times;
}

class TuningComparer {
 public:
  TuningComparer(const Timings& before, const Timings& after, Threshold threshold)
      : old_cells_(undisturbed(before)),
        new_cells_(undisturbed(after)),
        old_best_(best_times_beside(old_cells_, new_cells_)),
        new_best_(best_times_beside(new_cells_, old_cells_)),
        threshold_(threshold),
        result_{.old_device = before.device.name,
                .new_device = after.device.name,
                .dtype = before.dtype,
                .method = before.method} {}

  Comparison run() {
    pair_cells();
    compare_families();
    compare_winners();
    compare_shapes();
    return result_;
  }

 private:
  void pair_cells() {
    Logarithms of_baseline;
    for (std::size_t index = 0; index < old_cells_.config_count(); ++index) {
      const Config& config = old_cells_.config(index);
      const bool is_baseline = old_cells_.is_baseline(index);
      const SparseCells& cells = old_cells_.trusted_cells(index);
      const bool worked = std::ranges::any_of(cells, [](const auto& cell) { return cell.second.is_timed(); });
      const std::optional<std::size_t> again = new_cells_.find_config(config.text);
      // A timeout may be the fault of a busy machine.
      if (const auto fault = again ? new_cells_.fault_of(*again) : std::nullopt;
          fault && disqualifies(*fault) && worked && !is_baseline) {
        result_.changes.push_back({.kind = Change::Kind::config,
                                   .subject = config.text,
                                   .ratio = kNever,
                                   .detail = std::string(name_of(*fault))});
      }
      for (const auto& [shape, old_cell] : cells) {
        const Cell new_cell = new_cells_.cell(config.text, old_cells_.problem(shape));
        if (!old_cell.is_timed() || !new_cell.is_timed()) continue;
        const double change = std::log(new_cell.time_us / old_cell.time_us);
        (is_baseline ? of_baseline : by_family_[config.family]).push_back(change);
        by_config_[config.text].push_back(change);
      }
    }
    if (!of_baseline.empty()) threshold_.control = median(of_baseline);
    Logarithms all;
    for (const auto& [family, pairs] : by_family_) {
      // A family that was not tuned again has the very same measurements on both sides.
      if (std::ranges::count(pairs, 0.0) < std::ssize(pairs)) std::ranges::copy(pairs, std::back_inserter(all));
    }
    result_.noise = threshold_.noise = scatter_of(all);
    result_.swing = threshold_.swing;
  }

  /// The median of many pairs shows a change that the noise hides on any one shape.
  void compare_group(Change::Kind kind, const std::string& name, const Logarithms& pairs, std::size_t looks) {
    constexpr std::size_t kFewest = 3;
    if (pairs.size() < kFewest || !threshold_.is_passed(median(pairs), looks, pairs.size())) return;
    result_.changes.push_back({kind, name, std::exp(median(pairs)), pairs.size()});
  }

  void compare_families() {
    for (const auto& [name, pairs] : by_family_) compare_group(Change::Kind::family, name, pairs, by_family_.size());
  }

  void compare_winners() {
    std::set<std::string> winners;
    for (const auto& entry : old_best_) winners.insert(entry.second.winner);
    for (const std::string& name : winners) compare_group(Change::Kind::config, name, by_config_[name], winners.size());
  }

  /// One search may simply have been luckier, so a change has to show among the configurations that both tried as well.
  void compare_shapes() {
    std::vector<double> ratios;
    for (const auto& [problem, was] : old_best_) {
      const auto found = new_best_.find(problem);
      if (found == new_best_.end() || std::min(was.best_us, found->second.best_us) == kNever) continue;
      const BestTimes& is = found->second;
      ratios.push_back(is.best_us / was.best_us);
      const double overall = std::log(ratios.back());
      const bool has_shared = was.has_shared && is.has_shared && std::min(was.shared_us, is.shared_us) < kNever;
      const double shared = has_shared && std::isfinite(overall) ? std::log(is.shared_us / was.shared_us) : overall;
      const std::size_t looks = old_best_.size();
      if (overall * shared > 0 && threshold_.is_passed(overall, looks) && threshold_.is_passed(shared, looks)) {
        result_.changes.push_back(shape_change(problem, was.best_us, is.best_us, succession(was.winner, is.winner)));
      }
    }
    const auto is_only_new = [&](const auto& entry) { return !old_best_.contains(entry.first); };
    result_.left_out = old_best_.size() - ratios.size() + to_size(std::ranges::count_if(new_best_, is_only_new));
    conclude(result_, ratios);
  }

  TimingTable old_cells_, new_cells_;
  std::map<Problem, BestTimes> old_best_, new_best_;
  std::map<std::string, Logarithms> by_family_, by_config_;
  Threshold threshold_;
  Comparison result_;
};

}  // namespace

std::string_view name_of(Change::Kind kind) {
  constexpr std::array<std::string_view, 5> kNames{"workload", "family", "config", "shape", "region"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Comparison compare_timings(const Timings& before, const Timings& after, double tolerance) {
  if (before.method != after.method && !after.attempts.empty()) {
    throw InputError(
        "{} on {} was timed on {} in the first database, and on {} in the second; tune both with the same --clock and "
        "--cache",
        name_of(before.dtype), before.device.name, before.method.text(), after.method.text());
  }
  return TuningComparer(before, after, {tolerance, 0, std::max(swing_of(before), swing_of(after))}).run();
}

std::vector<Comparison> compare_tunings(const std::vector<Timings>& before, const std::vector<Timings>& after,
                                        double tolerance) {
  // A new driver may rename its device.
  const bool has_one_device = device_names(before).size() == 1 && device_names(after).size() == 1;
  std::vector<Comparison> comparisons;
  for (const Timings& was : before) {
    const auto is = std::ranges::find_if(after, [&](const Timings& each) {
      return each.dtype == was.dtype && (has_one_device || each.device.name == stored_name(was.device, after));
    });
    comparisons.push_back(compare_timings(was, is != after.end() ? *is : Timings{was.device, was.dtype}, tolerance));
  }
  return comparisons;
}

Comparison compare_models(const Model& before, const Model& after, const Timings& timings, double tolerance) {
  constexpr double kMeanToDeviation = 1.25;
  const TimingTable cells(timings);
  const CandidateTable table(cells);
  Comparison result{timings.device.name, timings.device.name, timings.dtype};
  result.noise = kMeanToDeviation * table.noise_of(table.timed_shapes());
  const Threshold threshold{tolerance, result.noise};
  const auto choice_of = [&](const Dispatcher& dispatcher, const Problem& problem) {
    const Answer answer = dispatcher.select(problem);
    if (answer.selector == nullptr) return std::pair(std::string("no tree"), Cell{Cell::State::failed});
    if (answer.choice == nullptr) return std::pair(std::string("no choice"), Cell{Cell::State::failed});
    return std::pair(answer.choice->config.text, cells.cell(answer.choice->config.text, problem));
  };
  const Dispatcher old_model(before, stand_in_name(before, timings.device));
  const Dispatcher new_model(after, stand_in_name(after, timings.device));
  const std::vector<std::size_t> shapes = table.called_shapes();
  std::vector<double> ratios;
  for (const std::size_t shape : shapes) {
    const Problem& problem = table.shapes[shape].problem;
    const auto [was, old_cell] = choice_of(old_model, problem);
    const auto [is, new_cell] = choice_of(new_model, problem);
    if (was == is) {
      ratios.push_back(1);
      continue;
    }
    const bool is_known = old_cell.state != Cell::State::unmeasured && new_cell.state != Cell::State::unmeasured;
    if (!is_known || (!old_cell.is_timed() && !new_cell.is_timed())) continue;
    const Change change = shape_change(problem, time_or_never(old_cell), time_or_never(new_cell), succession(was, is));
    ratios.push_back(change.ratio);
    if (threshold.is_passed(std::log(change.ratio), shapes.size())) result.changes.push_back(change);
  }
  result.left_out = shapes.size() - ratios.size();
  const TunedTree* old_tree = old_model.tree_for(timings.dtype);
  const TunedTree* new_tree = new_model.tree_for(timings.dtype);
  if (old_tree != nullptr && new_tree != nullptr) result.regions = changed_regions(*old_tree, *new_tree, cells);
  for (const ChangedRegion& region : result.regions) {
    if (region.ratio != kNever) continue;
    result.changes.push_back({.kind = Change::Kind::region,
                              .subject = region.where,
                              .ratio = kNever,
                              .pairs = 0,
                              .detail = fmt::format("{} -> {}, which has no time", region.before,
                                                    region.after.empty() ? "no choice" : region.after)});
  }
  conclude(result, ratios);
  if (result.shapes > 1 && threshold.is_passed(std::log(result.ratio), 1, result.shapes)) {
    result.changes.insert(result.changes.begin(), {Change::Kind::workload, "all shapes", result.ratio, result.shapes});
  }
  return result;
}

std::vector<Comparison> compare_models(const Model& before, const Model& after, const std::vector<Timings>& all,
                                       double tolerance) {
  std::vector<Comparison> comparisons;
  for (const Timings& timings : all) {
    if (before.selector_for(stand_in_name(before, timings.device), timings.dtype) == nullptr) continue;
    comparisons.push_back(compare_models(before, after, timings, tolerance));
  }
  return comparisons;
}

}  // namespace gemmsmith
