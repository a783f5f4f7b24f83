#include "tuner/search/search.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "kernels/edges.hpp"
#include "tuner/constants.hpp"
#include "tuner/search/shapes.hpp"

namespace gemmsmith {
namespace {

Trials joined(Trials first, const Trials& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The shapes of the workload, the most representative first.
std::vector<std::size_t> own_shapes_of(const TimingTable& table) {
  const std::vector<std::size_t> own = table.shapes_of(Origin::workload);
  std::vector<Shape> shapes;
  for (const std::size_t shape : own) shapes.push_back(table.timings().shapes[shape]);
  std::vector<std::size_t> order = representative_order(shapes);
  for (std::size_t& place : order) place = own[place];
  return order;
}

}  // namespace

Search::Search(SearchState& state, const SearchOptions& options)
    : state_(state),
      random_(options.seed + state.timings().attempts.size()),  // a rerun must not draw the same numbers again
      generator_(state, random_),
      shortlist_(state, options.fit),
      bisection_(state, options.ranges),
      width_(options.width),
      abilities_(options.abilities),
      max_packings_(options.fit.max_packings),
      own_(own_shapes_of(state.table())),
      nearby_(state.table().shapes_of(Origin::nearby)),
      probe_count_(std::min(kSearch.probes, own_.size())),
      included_(state.add_included()),
      starts_(state.add_starts()) {
  for (std::size_t shape = 0; shape < state.shape_count(); ++shape) {
    embeddings_.emplace_back(state.problem(shape));
    const auto applies = [&](auto& entry) { return entry.second.is_tunable() && state.may_apply(entry.second, shape); };
    if (std::ranges::none_of(state.timings().families, applies)) exhausted_.insert(shape);
  }
}

Batch Search::next(double progress) {
  progress_ = progress;
  Batch batch = choose();
  arrange(batch.trials);
  for (const Trial& trial : batch.trials) {
    if (!trial.variant) (trial.configs.size() > 1 ? timed_side_by_side_ : timed_alone_) += trial.configs.size();
  }
  return batch;
}

/// The first phase that has something to do gives the batch.
Batch Search::choose() {
  static constexpr auto kPhases = std::to_array<std::pair<std::string_view, Trials (Search::*)()>>({
      {"start", &Search::first_results},
      {"start", &Search::second_chances},
      {"start", &Search::included_choices},
      {"start", &Search::starting_points},
      {"check", &Search::due_checks},
      {"compare", &Search::comparisons_within_share},
      {"explore", &Search::explore},
      {"refine", &Search::refine},
      {"finish", &Search::finish},
      {"nearby", &Search::go_nearby},
      {"refine", &Search::more_configs},
      // Only a small space gets past here before the budget ends.
      {"finish", &Search::rest_of_space},
      {"finish", &Search::finish_again},
      {"nearby", &Search::rest_nearby},
      {"compare", &Search::close_comparisons},
      {"compare", &Search::doubtful_comparisons},
      {"check", &Search::last_checks},
  });
  for (const auto& [name, phase] : kPhases) {
    if (Trials trials = (this->*phase)(); !trials.empty()) return {name, std::move(trials)};
  }
  return {};
}

/// So far each shape's fastest were found apart, and few of those pack alike.
void Search::limit_packings() {
  if (!max_packings_) return;
  const Packings best = shortlist_.best_packings();
  if (best.empty()) return;
  if (best.size() == *std::exchange(max_packings_, std::nullopt)) state_.keep_to(best);
  shortlist_.update();
}

/// One configuration on each shape that has no time yet, so that even the smallest budget gives a selector. On a large
/// workload that would leave nothing for comparing, so only the probes get it.
Trials Search::first_results() {
  const auto is_general = [&](std::size_t start) {
    return state_.kernel(state_.config(start)).guard().constant() == 1;
  };
  const auto general = std::ranges::find_if(starts_, is_general);
  Trials trials;
  if (general != starts_.end()) ask(*general, own_.size() <= kSearch.sample ? SomeShapes(own_) : probes(), trials);
  std::erase_if(trials, [&](const Trial& trial) { return state_.best_us(trial.shape).has_value(); });
  return trials;
}

/// Memory may have been short only for a while.
Trials Search::second_chances() {
  Trials trials;
  for (const auto& [config, shape] : state_.once_unsupported()) {
    if (state_.has_time(config)) ask(config, {&shape, 1}, trials);
  }
  return trials;
}

Trials Search::starting_points() {
  Trials trials = on_probes(starts_);
  if (trials.empty()) start_share_ = std::min(start_share_, progress_);
  return trials;
}

Trials Search::on_probes(const std::vector<std::size_t>& configs) {
  Trials trials;
  for (const std::size_t config : configs) ask(config, probes(), trials);
  std::erase_if(trials, [&](const Trial& trial) { return !state_.is_promising(trial.configs[0], trial.shape); });
  return trials;
}

Trials Search::baseline() {
  Trials trials;
  if (const auto stock = state_.add_baseline()) ask(*stock, own_, trials);
  std::erase_if(trials, [&](const Trial& trial) { return !state_.best_us(trial.shape); });
  std::ranges::stable_sort(std::span(trials).first(std::min(trials.size(), kSearch.sample)), {},
                           [&](const Trial& trial) { return state_.problem(trial.shape).flops(); });
  return trials;
}

Trials Search::comparisons_within_share() {
  const double allowed = kSearch.side_by_side_share * static_cast<double>(timed_alone_ + timed_side_by_side_);
  const std::size_t room = std::max(static_cast<std::size_t>(allowed), timed_side_by_side_) - timed_side_by_side_;
  return comparisons(room / kSearch.side_by_side, {});
}

Trials Search::comparisons(std::size_t quota, Rivalry rivalry) {
  if (!abilities_.is_live) return {};
  rivalry.is_favoured = [&](std::size_t config) { return shortlist_.has(config); };
  return side_by_side(state_, own_, quota, rivalry);
}

/// The budget may end at any point, and a tree needs one configuration that passed all checks. So the first finalist
/// has all of its own first, and then each other one's first variant comes before any one's second.
void Search::plan_checks() {
  if (!abilities_.verifies) return;
  shortlist_.update_fully();
  std::multimap<std::size_t, Trial> by_place;
  std::vector<std::size_t> finalists = shortlist_.finalists();
  // A GPU's builds cost the search nothing, so there it checks what a later fit might choose as well.
  for (const std::size_t member : shortlist_.members()) {
    const bool is_spare = !finalists.empty() && std::ranges::count(finalists, member) == 0;
    if (is_spare && !state_.timings().device.is_cpu()) finalists.push_back(member);
  }
  for (const std::size_t config : finalists) {
    std::size_t shape = 0;
    while (!state_.ranked_us(config, shape)) ++shape;
    std::size_t place = 0;
    for (const Problem& variant : variants_of(state_.kernel(state_.config(config)), state_.problem(shape))) {
      place += config == finalists.front() ? 0 : 1;
      if (state_.needs_check(config, variant)) by_place.emplace(place, Trial{shape, {config}, variant});
    }
  }
  unchecked_.clear();
  for (const auto& entry : by_place) unchecked_.push_back(entry.second);
}

Batch Search::next_checks() { return {"check", last_checks()}; }

Trials Search::last_checks() {
  plan_checks();
  return std::exchange(unchecked_, {});
}

Trials Search::due_checks() {
  if (check_rounds_ < kSearch.checks_from.size() && progress_ >= kSearch.checks_from.at(check_rounds_)) {
    ++check_rounds_;
    plan_checks();
  }
  const auto end = unchecked_.begin() + static_cast<std::ptrdiff_t>(std::min(unchecked_.size(), width_));
  Trials trials(unchecked_.begin(), end);
  unchecked_.erase(unchecked_.begin(), end);
  return trials;
}

/// A small space is measured in full on the probes, and then there are more probes.
Trials Search::explore() {
  if (share_searched() >= kSearch.explore_until) return {};
  for (;;) {
    std::set<std::size_t> leaders;
    for (const std::size_t probe : probes()) {
      if (const auto leader = leader_of(probe)) leaders.insert(*leader);
    }
    Trials trials;
    for (const std::size_t leader : leaders) ask(leader, probes(), trials);
    std::erase_if(trials, [&](const Trial& trial) { return !state_.is_promising(trial.configs[0], trial.shape); });
    // Leaders that wait for their turn come before more configurations.
    if (trials.size() < width_ * kSearch.trials_per_build) {
      trials = joined(trials, new_configs({probes().begin(), probes().end()}, width_, true));
    }
    if (trials.empty()) trials = whatever_is_left(probes());
    if (trials.empty() && state_.best_us(probes().front())) knows_space_ = true;
    if (!trials.empty() || probe_count_ == own_.size()) return trials;
    probe_count_ = std::min(probe_count_ + probe_count_ / kSearch.probes, own_.size());
  }
}

Trials Search::refine() {
  shortlist_.update();
  if (share_searched() >= kSearch.refine_until) return {};
  const Trials trials = shortlist_.likely_winners(own_, knows_space_ ? width_ : width_ * kSearch.trials_per_build / 2);
  return knows_space_ ? trials : joined(trials, try_new_configs(width_));
}

Trials Search::finish_again() {
  shortlist_.update_fully();
  return finish();
}

Trials Search::finish() {
  limit_packings();
  Trials trials = shortlist_.likely_winners(own_, width_);
  if (trials.empty()) trials = shortlist_.all_chosen(own_, width_ * kSearch.trials_per_build);
  if (trials.empty()) trials = untried_starts();
  if (trials.empty() && state_.config_count() <= kSearch.few_configs) trials = whatever_is_left(own_);
  return trials;
}

/// A tile wins where it happens to fill the device, which neither the probes nor similar shapes need show. The starting
/// points cover the useful tiles and are built already, so those of the shortlist's families run on every shape.
Trials Search::untried_starts() const {
  Trials trials;
  for (const std::size_t shape : own_) {
    if (trials.size() >= width_ * kSearch.trials_per_build) break;
    for (const std::size_t start : starts_) {
      const bool is_wanted = shortlist_.has_family(state_.config(start).family);
      if (is_wanted && state_.is_promising(start, shape)) ask(start, {&shape, 1}, trials);
    }
  }
  return trials;
}

Trials Search::go_nearby() {
  const Trials trials = shortlist_nearby();
  const bool tries_new = !trials.empty() && progress_ < kSearch.new_configs_until && !knows_space_;
  return tries_new ? joined(trials, try_new_configs(width_ / 2)) : trials;
}

Trials Search::shortlist_nearby() {
  // One of the user's shapes may have been too large or too slow for the device, and then so are those around it.
  double most_flops = 0;
  for (const std::size_t shape : own_) {
    if (state_.best_us(shape)) most_flops = std::max(most_flops, state_.problem(shape).flops());
  }
  Shapes shapes = nearby_;
  std::erase_if(shapes, [&](std::size_t shape) { return state_.problem(shape).flops() > most_flops; });
  Trials trials = shortlist_.likely_winners(bisection_.next_shapes(), width_ * kSearch.trials_per_build);
  if (trials.empty()) trials = shortlist_.likely_winners(shapes, width_ * kSearch.trials_per_build);
  return trials;
}

/// A leader tries the shapes next to its own, and so spreads for as long as it leads. New configurations go only to
/// shapes where there is something to beat.
Trials Search::try_new_configs(std::size_t count) {
  Shapes contested = own_;
  contested.insert(contested.end(), nearby_.begin(), nearby_.end());
  std::erase_if(contested, [&](std::size_t shape) {
    return state_.ranking(shape, kSearch.least_compared).size() < kSearch.least_compared;
  });
  Trials trials;
  for (const std::size_t shape : contested) {
    if (trials.size() >= count * kSearch.trials_per_build) return trials;
    Shapes next;
    for (const Neighbour& neighbour : nearest(embeddings_, shape, contested, kSearch.next_shapes)) {
      next.push_back(neighbour.index);
    }
    const std::optional<std::size_t> leader = leader_of(shape);
    if (!leader || shortlist_.has(*leader)) continue;
    // The fit needs times on several shapes, so one that it must not miss goes on where its hints are against it.
    if (!is_far_ahead(*leader, shape)) {
      std::erase_if(next, [&](std::size_t other) { return !state_.is_promising(*leader, other); });
    }
    ask(*leader, next, trials);
  }
  // The user's shapes are drawn as often as all the nearby ones together.
  Shapes targets = contested;
  if (random_() % 2 == 0) {
    std::erase_if(targets, [&](std::size_t shape) { return state_.table().origin(shape) != Origin::workload; });
  }
  const Trials fresh = new_configs(targets, count, false);
  return joined(trials, fresh.empty() ? new_configs(own_, count, false) : fresh);
}

Trials Search::new_configs(Shapes targets, std::size_t count, bool is_exploring) {
  Trials trials;
  for (int misses = 0; trials.size() < count && misses < kSearch.most_misses;) {
    std::erase_if(targets, [&](std::size_t shape) { return exhausted_.contains(shape) || state_.is_closed(shape); });
    if (targets.empty()) break;
    const std::size_t shape = targets[random_() % targets.size()];
    const std::vector<Config> configs = generator_.propose(shape, is_exploring);
    for (const Config& config : configs) trials.push_back({shape, {state_.add(config)}});
    if (!configs.empty()) continue;
    exhausted_.insert(shape);
    ++misses;
  }
  return trials;
}

/// When no new configuration turns up, the space is small: then the whole table is measured.
Trials Search::whatever_is_left(SomeShapes shapes) {
  const Filter is_wanted = [&](const Config& config) {
    if (state_.contains(config.text)) return false;
    const Kernel kernel = state_.kernel(config);
    return std::ranges::any_of(shapes, [&](auto shape) { return state_.suits(kernel, shape); });
  };
  for (const auto& [name, family] : state_.timings().families) {
    if (state_.is_listed() || !family.is_tunable() || points_in(family) > kSearch.most_enumerated) continue;
    for (const Config& config : enumerate_configs(family, is_wanted)) state_.add(config);
  }
  Trials trials;
  for (std::size_t i = 0; i < shapes.size() && trials.size() < width_ * kSearch.trials_per_build; ++i) {
    for (std::size_t config = 0; config < state_.config_count(); ++config) {
      if (!state_.is_baseline(config)) ask(config, shapes.subspan(i, 1), trials);
    }
  }
  return trials;
}

bool Search::is_far_ahead(std::size_t config, std::size_t shape) const {
  const std::vector<std::size_t> ranking = state_.ranking(shape);
  const auto member = std::ranges::find_if(ranking, [&](std::size_t each) { return shortlist_.has(each); });
  return member != ranking.end() &&
         state_.ranked_us(*member, shape) > kSearch.close * state_.ranked_us(config, shape).value();
}

/// The children of a configuration that compiles a size in serve that size only, so it does not lead.
std::optional<std::size_t> Search::leader_of(std::size_t shape) const {
  for (const std::size_t config : state_.ranking(shape, kSearch.leaders_searched)) {
    if (!state_.is_specialised(config)) return config;
  }
  return std::nullopt;
}

void Search::ask(std::size_t config, SomeShapes shapes, Trials& trials) const {
  for (const std::size_t shape : shapes) {
    if (state_.is_open(config, shape)) trials.push_back({shape, {config}});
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
      trials, {}, [&](const Trial& trial) { return std::pair(state_.problem(trial.shape).flops(), trial.shape); });
}

}  // namespace gemmsmith
