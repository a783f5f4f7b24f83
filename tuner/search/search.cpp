#include "tuner/search/search.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "heuristics/portfolio.hpp"
#include "kernels/spec/catalog.hpp"
#include "tuner/search/breeder.hpp"
#include "tuner/search/probes.hpp"

namespace gemmsmith {
namespace {

constexpr double kExploreUntil = 0.35;  // shares of the budget
constexpr double kFinishFrom = 0.75;
constexpr std::size_t kProbes = 8;
constexpr std::size_t kLeadersPerShape = 2;
constexpr std::size_t kPortfolioSize = 12;
constexpr std::size_t kFinalists = 4;
constexpr double kClose = 1.15;  // factors on the best time of a shape
constexpr double kPlausible = 1.6;
constexpr double kHopeless = 2.5;
constexpr double kLatencyUs = 30;  // a single call also waits for the queue, which a series does not

}  // namespace

Search::Search(Ledger& ledger, std::uint64_t seed, std::size_t width)
    : ledger_(ledger),
      random_(seed + ledger.timings().attempts.size()),  // a rerun must not draw the same numbers again
      width_(width),
      is_rerun_(!ledger.timings().attempts.empty()),
      all_shapes_(ledger.shape_count()),
      probes_(choose_probes(ledger.timings().shapes, kProbes)),
      starts_(add_starts()) {
  std::iota(all_shapes_.begin(), all_shapes_.end(), 0);
  const auto& families = ledger.timings().families;
  for (const std::size_t shape : all_shapes_) {
    const auto applies = [&](auto& entry) {
      return entry.first != kBaselineFamily && ledger.may_apply(entry.second, shape);
    };
    if (std::none_of(families.begin(), families.end(), applies)) barren_.insert(shape);
    const auto gap = [&](std::size_t probe) { return distance(ledger.problem(shape), ledger.problem(probe)); };
    nearest_probe_.push_back(
        *std::min_element(probes_.begin(), probes_.end(), [&](auto x, auto y) { return gap(x) < gap(y); }));
  }
}

Batch Search::next(double progress) {
  if (Trials trials = first_results(); !trials.empty()) return batch_of("start", std::move(trials));
  if (Trials trials = starting_points(); !trials.empty()) return batch_of("start", std::move(trials));
  const bool is_exploring = progress < kExploreUntil;
  // A rerun explores first: a baseline that was too slow for the last budget would otherwise use up this one too.
  if (Trials trials = is_rerun_ && is_exploring ? Trials() : baseline(); !trials.empty()) {
    return batch_of("baseline", std::move(trials));
  }
  if (progress >= kFinishFrom) {
    if (Trials trials = finish(); !trials.empty()) return batch_of("finish", std::move(trials));
  }
  Trials trials = follow_leaders(!is_exploring);
  // Leaders that wait for their turn come before more configurations.
  if (trials.size() < width_ * kProbes) {
    for (Trial& trial : new_configs(is_exploring)) trials.push_back(std::move(trial));
  }
  if (!trials.empty()) return batch_of(is_exploring ? "explore" : "refine", std::move(trials));
  trials = whatever_is_left();
  return batch_of("finish", trials.empty() ? finish() : std::move(trials));
}

/// Small shapes go first: a configuration that hangs or is wrong then shows it cheaply.
Batch Search::batch_of(std::string_view phase, Trials trials) const {
  const auto order = [&](const Trial& trial) { return std::pair(ledger_.problem(trial.shape).flops(), trial.shape); };
  std::stable_sort(trials.begin(), trials.end(), [&](const Trial& x, const Trial& y) { return order(x) < order(y); });
  std::map<std::size_t, double> cutoffs;
  for (Trial& trial : trials) {
    const auto [cutoff, is_new] = cutoffs.emplace(trial.shape, 0);
    if (const auto ranking = is_new ? ledger_.ranking(trial.shape) : Shapes(); !ranking.empty()) {
      cutoff->second = kHopeless * *ledger_.time_us(ranking.front(), trial.shape) + kLatencyUs;
    }
    // The baseline is a yardstick, and gets all its samples however slow it is.
    const bool may_cut = trial.configs.size() == 1 && ledger_.config(trial.configs[0]).family != kBaselineFamily;
    trial.cutoff_us = may_cut ? cutoff->second : 0;
  }
  return {phase, std::move(trials)};
}

void Search::ask(std::size_t config, const Shapes& shapes, Trials& trials) const {
  for (const std::size_t shape : shapes) {
    if (ledger_.is_open(config, shape)) trials.push_back({shape, {config}});
  }
}

std::vector<std::size_t> Search::add_starts() {
  std::vector<std::size_t> starts;
  for (const auto& [name, family] : ledger_.timings().families) {
    for (const Start& start : family.starts) {
      if (start.when.holds(ledger_.kernel(start.config).scope())) starts.push_back(ledger_.add(start.config));
    }
  }
  return starts;
}

/// One configuration on every shape that has no time yet, so that even the smallest budget gives a selector.
Search::Trials Search::first_results() {
  const auto is_general = [&](std::size_t start) {
    return ledger_.kernel(ledger_.config(start)).guard().constant() == 1;
  };
  const auto general = std::find_if(starts_.begin(), starts_.end(), is_general);
  Trials trials;
  if (general != starts_.end()) ask(*general, all_shapes_, trials);
  std::erase_if(trials, [&](const Trial& trial) { return !ledger_.ranking(trial.shape).empty(); });
  return trials;
}

Search::Trials Search::starting_points() {
  Trials trials;
  for (const std::size_t start : starts_) ask(start, probes_, trials);
  std::erase_if(trials, [&](const Trial& trial) { return !ledger_.is_promising(trial.configs[0], trial.shape); });
  return trials;
}

Search::Trials Search::baseline() {
  Trials trials;
  const auto& families = ledger_.timings().families;
  if (const auto stock = families.find(std::string(kBaselineFamily)); stock != families.end()) {
    ask(ledger_.add(stock->second.configure({})), all_shapes_, trials);
  }
  return trials;
}

Search::Trials Search::follow_leaders(bool beyond_probes) const {
  std::vector<double> best_us(ledger_.shape_count());
  std::set<std::size_t> leaders;
  for (const std::size_t shape : beyond_probes ? all_shapes_ : probes_) {
    Shapes ranking = ledger_.ranking(shape);
    std::erase_if(ranking, [&](std::size_t config) { return ledger_.is_specialised(config); });
    if (ranking.empty()) continue;
    best_us[shape] = *ledger_.time_us(ranking.front(), shape);
    for (std::size_t place = 0; place < std::min(kLeadersPerShape, ranking.size()); ++place) {
      if (*ledger_.time_us(ranking[place], shape) <= kClose * best_us[shape]) leaders.insert(ranking[place]);
    }
  }
  Trials trials;
  for (const std::size_t leader : leaders) {
    Trials wanted;
    ask(leader, probes_, wanted);
    std::erase_if(wanted, [&](const Trial& trial) { return !ledger_.is_promising(leader, trial.shape); });
    if (wanted.empty() && beyond_probes) {
      ask(leader, all_shapes_, wanted);
      std::erase_if(wanted, [&](const Trial& trial) { return !is_likely_close(leader, trial.shape, best_us); });
    }
    trials.insert(trials.end(), wanted.begin(), wanted.end());
  }
  return trials;
}

bool Search::is_likely_close(std::size_t config, std::size_t shape, const std::vector<double>& best_us) const {
  const std::size_t probe = nearest_probe_[shape];
  return ledger_.is_promising(config, shape) &&
         ledger_.time_us(config, probe).value_or(0) <= kPlausible * best_us[probe];
}

Search::Trials Search::new_configs(bool is_exploring) {
  constexpr int kMostMisses = 16;  // each costs thousands of draws
  const auto is_spent = [&](std::size_t shape) { return barren_.contains(shape) || ledger_.is_closed(shape); };
  Breeder breeder(ledger_, random_);
  Trials trials;
  for (int misses = 0; trials.size() < width_ && misses < kMostMisses;) {
    Shapes targets = is_exploring && !std::all_of(probes_.begin(), probes_.end(), is_spent) ? probes_ : all_shapes_;
    std::erase_if(targets, is_spent);
    if (targets.empty()) break;
    const std::size_t shape = targets[random_() % targets.size()];
    if (const auto config = breeder.propose(shape, is_exploring ? 0.35 : 0.1, !is_exploring)) {
      ask(ledger_.add(*config), {shape}, trials);
    } else {
      barren_.insert(shape);
      ++misses;
    }
  }
  return trials;
}

/// When no new configuration turns up, the space is small: then the whole table is measured.
Search::Trials Search::whatever_is_left() {
  const Filter is_wanted = [&](const Config& config) {
    if (ledger_.contains(config)) return false;
    const Kernel kernel = ledger_.kernel(config);
    return std::any_of(all_shapes_.begin(), all_shapes_.end(),
                       [&](auto shape) { return ledger_.suits(kernel, shape); });
  };
  for (const auto& [name, family] : ledger_.timings().families) {
    for (const Config& config : enumerate_configs(family, is_wanted)) ledger_.add(config);
  }
  Trials trials;
  for (std::size_t config = 0; config < ledger_.config_count() && trials.size() < width_ * kProbes; ++config) {
    ask(config, all_shapes_, trials);
  }
  return trials;
}

Search::Trials Search::finish() const {
  const TimingTable table(ledger_.timings());
  Shapes candidates(table.candidates.size());
  std::iota(candidates.begin(), candidates.end(), 0);
  const Shapes portfolio = choose_portfolio(table, table.timed_shapes(), candidates, kPortfolioSize);

  // A few at a time, the most useful first, in case the budget ends here.
  Trials trials;
  for (const std::size_t member : portfolio) {
    const Candidate& candidate = table.candidates[member];
    Shapes legal = all_shapes_;
    std::erase_if(legal, [&](std::size_t shape) { return candidate.cells[shape].state == Cell::State::illegal; });
    if (trials.size() < 2 * all_shapes_.size()) ask(candidate.config, legal, trials);
  }
  if (!trials.empty()) return trials;

  // The least of many noisy times flatters its configuration, so the front of each shape is timed once more.
  for (const std::size_t shape : table.timed_shapes()) {
    const auto in_portfolio = [&](std::size_t config) {
      return std::any_of(portfolio.begin(), portfolio.end(),
                         [&](auto i) { return table.candidates[i].config == config; });
    };
    Shapes finalists;
    for (const std::size_t config : ledger_.ranking(shape)) {
      const bool is_close = *ledger_.time_us(config, shape) <= kClose * table.best_us[shape];
      if (!is_close || finalists.size() == kFinalists) break;
      if (finalists.size() < kLeadersPerShape || in_portfolio(config)) finalists.push_back(config);
    }
    const auto is_unconfirmed = [&](std::size_t config) { return ledger_.times_measured(config, shape) < 2; };
    if (finalists.size() < 2 || ledger_.is_closed(shape)) continue;
    if (std::any_of(finalists.begin(), finalists.end(), is_unconfirmed)) trials.push_back({shape, finalists});
  }
  return trials;
}

}  // namespace gemmsmith
