#include "tuner/search/search.hpp"

#include <algorithm>
#include <numeric>

#include <map>
#include <utility>

#include "kernels/edges.hpp"
#include "tuner/constants.hpp"
#include "tuner/search/shapes.hpp"
#include "tuner/search/side_by_side.hpp"

namespace gemmsmith {
namespace {

Trials joined(Trials first, const Trials& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Search::Search(TuningHistory& history, std::size_t own_shapes, std::uint64_t seed, std::size_t width,
               const std::vector<Shape>& ranges, const FitOptions& fit)
    : history_(history),
      random_(seed + history.timings().attempts.size()),  // a rerun must not draw the same numbers again
      generator_(history, random_),
      portfolio_(history),
      bisection_(history, ranges),
      width_(width),
      fit_{.max_kernels = fit.max_kernels, .max_leaves = fit.max_leaves, .objective = fit.objective},
      max_packings_(fit.max_packings),
      own_(representative_order(std::span(history.timings().shapes).first(own_shapes))),
      nearby_(history.shape_count() - own_shapes),
      probe_count_(std::min(kSearch.probes, own_shapes)),
      included_(history.add_included()),
      starts_(history.add_starts()) {
  std::iota(nearby_.begin(), nearby_.end(), own_shapes);
  for (std::size_t shape = 0; shape < history.shape_count(); ++shape) {
    embeddings_.emplace_back(history.problem(shape));
    const auto applies = [&](auto& entry) {
      return entry.second.is_tunable() && history.may_apply(entry.second, shape);
    };
    if (std::ranges::none_of(history.timings().families, applies)) exhausted_.insert(shape);
  }
}

Batch Search::next(double progress) {
  Batch batch = choose(progress);
  arrange(batch.trials);
  for (const Trial& trial : batch.trials) {
    if (!trial.variant) (trial.configs.size() > 1 ? timed_side_by_side_ : timed_alone_) += trial.configs.size();
  }
  return batch;
}

Batch Search::choose(double progress) {
  Batch batch;
  const auto offers = [&](std::string_view phase, Trials trials) {
    batch = {phase, std::move(trials)};
    return !batch.trials.empty();
  };
  if (offers("start", first_results()) || offers("start", second_chances()) ||
      offers("start", starting_points(included_)) || offers("start", starting_points(starts_))) {
    return batch;
  }
  // On a slow device the start can take much of a budget, and the later phases share what it leaves.
  start_share_ = std::min(start_share_, progress);
  const double searched = (progress - start_share_) / (1 - start_share_);
  if (check_rounds_ < kSearch.checks_from.size() && progress >= kSearch.checks_from.at(check_rounds_)) {
    ++check_rounds_;
    plan_checks();
  }
  if (offers("check", checks()) || offers("compare", comparisons(false))) return batch;
  if (searched < kSearch.explore_until && offers("explore", explore())) return batch;

  portfolio_.update();
  if (searched < kSearch.refine_until && offers("refine", refine())) return batch;
  limit_packings();
  if (offers("finish", finish())) return batch;
  if (offers("nearby", go_nearby(progress < kSearch.new_configs_until)) || offers("refine", try_new_configs(width_))) {
    return batch;
  }
  if (offers("finish", whatever_is_left(own_))) return batch;
  portfolio_.update(true);
  if (offers("finish", finish()) || offers("nearby", go_nearby(false))) return batch;
  if (offers("compare", comparisons(true)) || offers("compare", comparisons(true, true))) return batch;
  return next_checks();
}

/// So far each shape's fastest were found apart, and few of those pack alike.
void Search::limit_packings() {
  if (!max_packings_) return;
  const Packings best = portfolio_.best_packings(*max_packings_);
  if (best.empty()) return;
  if (best.size() == *std::exchange(max_packings_, std::nullopt)) history_.keep_to(best);
  portfolio_.update();
}

/// One configuration on each shape that has no time yet, so that even the smallest budget gives a selector. On a large
/// workload that would leave nothing for comparing, so only the probes get it.
Trials Search::first_results() {
  const auto is_general = [&](std::size_t start) {
    return history_.kernel(history_.config(start)).guard().constant() == 1;
  };
  const auto general = std::ranges::find_if(starts_, is_general);
  Trials trials;
  if (general != starts_.end()) ask(*general, own_.size() <= kSearch.sample ? SomeShapes(own_) : probes(), trials);
  std::erase_if(trials, [&](const Trial& trial) { return history_.best_us(trial.shape).has_value(); });
  return trials;
}

/// Memory may have been short only for a while.
Trials Search::second_chances() {
  Trials trials;
  for (const auto& [config, shape] : history_.once_unsupported()) {
    if (history_.has_time(config)) ask(config, {&shape, 1}, trials);
  }
  return trials;
}

Trials Search::starting_points(const std::vector<std::size_t>& starts) {
  Trials trials;
  for (const std::size_t start : starts) ask(start, probes(), trials);
  std::erase_if(trials, [&](const Trial& trial) { return !history_.is_promising(trial.configs[0], trial.shape); });
  return trials;
}

Trials Search::baseline() {
  Trials trials;
  if (const auto stock = history_.add_baseline()) ask(*stock, own_, trials);
  std::erase_if(trials, [&](const Trial& trial) { return !history_.best_us(trial.shape); });
  std::ranges::stable_sort(std::span(trials).first(std::min(trials.size(), kSearch.sample)), {},
                           [&](const Trial& trial) { return history_.problem(trial.shape).flops(); });
  return trials;
}

/// They keep to their share of the measurements until nothing else is left.
Trials Search::comparisons(bool is_last, bool is_thorough) {
  const double allowed = kSearch.side_by_side_share * static_cast<double>(timed_alone_ + timed_side_by_side_);
  const std::size_t room = std::max(static_cast<std::size_t>(allowed), timed_side_by_side_) - timed_side_by_side_;
  const auto is_member = [&](std::size_t config) { return portfolio_.has(config); };
  return side_by_side(history_, own_, is_last ? width_ : room / kSearch.side_by_side, {is_member, is_thorough});
}

/// The budget may end at any point, and a tree needs one configuration that passed all checks. So the first finalist
/// has all of its own first, and then each other one's first variant comes before any one's second.
void Search::plan_checks() {
  if (history_.is_limited()) return;
  portfolio_.update(true);
  std::multimap<std::size_t, Trial> by_place;
  // A GPU's builds cost the search nothing, so there it checks what a later fit might choose as well.
  const std::vector<std::size_t> finalists = portfolio_.finalists(fit_, !history_.timings().device.is_cpu());
  for (const std::size_t config : finalists) {
    std::size_t shape = 0;
    while (!history_.ranked_us(config, shape)) ++shape;
    std::size_t place = 0;
    for (const Problem& variant : variants_of(history_.kernel(history_.config(config)), history_.problem(shape))) {
      place += config == finalists.front() ? 0 : 1;
      if (history_.needs_check(config, variant)) by_place.emplace(place, Trial{shape, {config}, variant});
    }
  }
  unchecked_.clear();
  for (const auto& entry : by_place) unchecked_.push_back(entry.second);
}

Batch Search::next_checks() {
  plan_checks();
  return {"check", std::exchange(unchecked_, {})};
}

Trials Search::checks() {
  const auto end = unchecked_.begin() + static_cast<std::ptrdiff_t>(std::min(unchecked_.size(), width_));
  Trials trials(unchecked_.begin(), end);
  unchecked_.erase(unchecked_.begin(), end);
  return trials;
}

/// A small space is measured in full on the probes, and then there are more probes.
Trials Search::explore() {
  for (;;) {
    std::set<std::size_t> leaders;
    for (const std::size_t probe : probes()) {
      if (const auto leader = leader_of(probe)) leaders.insert(*leader);
    }
    Trials trials;
    for (const std::size_t leader : leaders) ask(leader, probes(), trials);
    std::erase_if(trials, [&](const Trial& trial) { return !history_.is_promising(trial.configs[0], trial.shape); });
    // Leaders that wait for their turn come before more configurations.
    if (trials.size() < width_ * kSearch.trials_per_build) {
      trials = joined(trials, new_configs({probes().begin(), probes().end()}, width_, true));
    }
    if (trials.empty()) trials = whatever_is_left(probes());
    if (trials.empty() && history_.best_us(probes().front())) knows_space_ = true;
    if (!trials.empty() || probe_count_ == own_.size()) return trials;
    probe_count_ = std::min(probe_count_ + probe_count_ / kSearch.probes, own_.size());
  }
}

Trials Search::refine() {
  const Trials trials = portfolio_.likely_winners(own_, knows_space_ ? width_ : width_ * kSearch.trials_per_build / 2);
  return knows_space_ ? trials : joined(trials, try_new_configs(width_));
}

Trials Search::finish() {
  Trials trials = portfolio_.likely_winners(own_, width_);
  if (trials.empty()) trials = portfolio_.all_chosen(own_, width_ * kSearch.trials_per_build);
  if (trials.empty()) trials = untried_starts();
  if (trials.empty() && history_.config_count() <= kSearch.few_configs) trials = whatever_is_left(own_);
  return trials;
}

/// A tile wins where it happens to fill the device, which neither the probes nor similar shapes need show. The starting
/// points cover the useful tiles and are built already, so those of the portfolio's families run on every shape.
Trials Search::untried_starts() const {
  Trials trials;
  for (const std::size_t shape : own_) {
    if (trials.size() >= width_ * kSearch.trials_per_build) break;
    for (const std::size_t start : starts_) {
      const bool is_wanted = portfolio_.has_family(history_.config(start).family);
      if (is_wanted && history_.is_promising(start, shape)) ask(start, {&shape, 1}, trials);
    }
  }
  return trials;
}

Trials Search::go_nearby(bool may_try_new) {
  // One of the user's shapes may have been too large or too slow for the device, and then so are those around it.
  double most_flops = 0;
  for (const std::size_t shape : own_) {
    if (history_.best_us(shape)) most_flops = std::max(most_flops, history_.problem(shape).flops());
  }
  Shapes shapes = nearby_;
  std::erase_if(shapes, [&](std::size_t shape) { return history_.problem(shape).flops() > most_flops; });
  Trials trials = portfolio_.likely_winners(bisection_.next_shapes(), width_ * kSearch.trials_per_build);
  if (trials.empty()) trials = portfolio_.likely_winners(shapes, width_ * kSearch.trials_per_build);
  return trials.empty() || !may_try_new || knows_space_ ? trials : joined(trials, try_new_configs(width_ / 2));
}

/// A leader tries the shapes next to its own, and so spreads for as long as it leads. New configurations go only to
/// shapes where there is something to beat.
Trials Search::try_new_configs(std::size_t count) {
  Shapes contested = own_;
  contested.insert(contested.end(), nearby_.begin(), nearby_.end());
  std::erase_if(contested, [&](std::size_t shape) {
    return history_.ranking(shape, kSearch.least_compared).size() < kSearch.least_compared;
  });
  Trials trials;
  for (const std::size_t shape : contested) {
    if (trials.size() >= count * kSearch.trials_per_build) return trials;
    Shapes next;
    for (const Neighbour& neighbour : nearest(embeddings_, shape, contested, kSearch.next_shapes)) {
      next.push_back(neighbour.index);
    }
    const std::optional<std::size_t> leader = leader_of(shape);
    if (!leader || portfolio_.has(*leader)) continue;
    // The fit needs times on several shapes, so one that it must not miss goes on where its hints are against it.
    if (!is_far_ahead(*leader, shape)) {
      std::erase_if(next, [&](std::size_t other) { return !history_.is_promising(*leader, other); });
    }
    ask(*leader, next, trials);
  }
  // The user's shapes are drawn as often as all the nearby ones together.
  Shapes targets = contested;
  if (random_() % 2 == 0) std::erase_if(targets, [&](std::size_t shape) { return shape >= own_.size(); });
  const Trials fresh = new_configs(targets, count, false);
  return joined(trials, fresh.empty() ? new_configs(own_, count, false) : fresh);
}

Trials Search::new_configs(Shapes targets, std::size_t count, bool is_exploring) {
  Trials trials;
  for (int misses = 0; trials.size() < count && misses < kSearch.most_misses;) {
    std::erase_if(targets, [&](std::size_t shape) { return exhausted_.contains(shape) || history_.is_closed(shape); });
    if (targets.empty()) break;
    const std::size_t shape = targets[random_() % targets.size()];
    const std::vector<Config> configs = generator_.propose(shape, is_exploring);
    for (const Config& config : configs) trials.push_back({shape, {history_.add(config)}});
    if (!configs.empty()) continue;
    exhausted_.insert(shape);
    ++misses;
  }
  return trials;
}

/// When no new configuration turns up, the space is small: then the whole table is measured.
Trials Search::whatever_is_left(SomeShapes shapes) {
  const Filter is_wanted = [&](const Config& config) {
    if (history_.contains(config.text)) return false;
    const Kernel kernel = history_.kernel(config);
    return std::ranges::any_of(shapes, [&](auto shape) { return history_.suits(kernel, shape); });
  };
  for (const auto& [name, family] : history_.timings().families) {
    if (history_.is_limited() || !family.is_tunable() || points_in(family) > kSearch.most_enumerated) continue;
    for (const Config& config : enumerate_configs(family, is_wanted)) history_.add(config);
  }
  Trials trials;
  for (std::size_t i = 0; i < shapes.size() && trials.size() < width_ * kSearch.trials_per_build; ++i) {
    for (std::size_t config = 0; config < history_.config_count(); ++config) {
      if (!history_.is_baseline(config)) ask(config, shapes.subspan(i, 1), trials);
    }
  }
  return trials;
}

bool Search::is_far_ahead(std::size_t config, std::size_t shape) const {
  const std::vector<std::size_t> ranking = history_.ranking(shape);
  const auto member = std::ranges::find_if(ranking, [&](std::size_t each) { return portfolio_.has(each); });
  return member != ranking.end() &&
         history_.ranked_us(*member, shape) > kSearch.close * history_.ranked_us(config, shape).value();
}

/// The children of a configuration that compiles a size in serve that size only, so it does not lead.
std::optional<std::size_t> Search::leader_of(std::size_t shape) const {
  for (const std::size_t config : history_.ranking(shape, kSearch.leaders_searched)) {
    if (!history_.is_specialised(config)) return config;
  }
  return std::nullopt;
}

void Search::ask(std::size_t config, SomeShapes shapes, Trials& trials) const {
  for (const std::size_t shape : shapes) {
    if (history_.is_open(config, shape)) trials.push_back({shape, {config}});
  }
}

/// Drops repeats. Small shapes go first: a configuration that hangs or is wrong then shows it cheaply. Checks keep
/// their order.
void Search::arrange(Trials& trials) const {
  std::set<std::tuple<std::size_t, Shapes, std::optional<Problem>>> seen;
  std::erase_if(trials,
                [&](const Trial& trial) { return !seen.emplace(trial.shape, trial.configs, trial.variant).second; });
  if (!trials.empty() && trials.front().variant) return;
  std::ranges::stable_sort(
      trials, {}, [&](const Trial& trial) { return std::pair(history_.problem(trial.shape).flops(), trial.shape); });
}

}  // namespace gemmsmith
