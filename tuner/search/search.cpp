#include "tuner/search/search.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "heuristics/constants.hpp"
#include "kernels/edges.hpp"
#include "tuner/constants.hpp"
#include "tuner/search/shapes.hpp"

namespace gemmsmith {
namespace {

template <typename T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The first shapes of the domain. They are taken as they come, and all the starting points run on them.
std::vector<std::size_t> surveyed(Hunt& hunt, std::size_t count) {
  if (hunt.shapes().size() < count) hunt.draw(count - hunt.shapes().size());
  const auto first = std::span(hunt.shapes()).first(std::min(hunt.shapes().size(), count));
  return {first.begin(), first.end()};
}

/// The shapes of the workload, or else of the survey, the most representative first.
std::vector<std::size_t> own_shapes_of(const TimingTable& table, Hunt& hunt) {
  std::vector<std::size_t> own = table.shapes_of(Origin::workload);
  if (own.empty()) own = surveyed(hunt, kFit.enough_sampled);
  if (own.empty()) own = table.shapes_of(Origin::domain);  // another domain had all of its shapes
  if (own.empty() && hunt.has_domain()) throw InputError("the families' rules allow no shape of the domain");
  std::vector<Shape> shapes;
  for (const std::size_t shape : own) shapes.push_back(table.timings().shapes[shape]);
  std::vector<std::size_t> order = representative_order(shapes);
  for (std::size_t& place : order) place = own[place];
  // Each transpose among the probes would cost every new configuration another build.
  std::ranges::stable_partition(order, [&](std::size_t shape) {
    return table.origin(shape) == Origin::workload || place_of_transposes(table.problem(shape)) == 0;
  });
  return order;
}

}  // namespace

Search::Search(SearchState& state, const SearchOptions& options)
    : state_(state),
      random_(options.seed + state.timings().attempts.size()),  // a rerun must not draw the same numbers again
      generator_(state, random_),
      shortlist_(state, options.fit),
      bisection_(state, options.ranges),
      hunt_(state, options.domain, options.seed + state.timings().attempts.size()),
      width_(options.width),
      abilities_(options.abilities),
      max_packings_(options.fit.max_packings),
      own_(own_shapes_of(state.table(), hunt_)),
      nearby_(state.table().shapes_of(Origin::nearby)),
      probe_count_(std::min(kSearch.probes, own_.size())),
      included_(state.add_included()),
      starts_(state.add_starts()) {
  for (std::size_t shape = 0; shape < state.shape_count(); ++shape) {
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
      {"start", &Search::first_of_each_family},
      {"start", &Search::second_chances},
      {"start", &Search::included_choices},
      {"start", &Search::starting_points},
      {"check", &Search::due_checks},
      {"compare", &Search::comparisons_within_share},
      {"hunt", &Search::due_hunt},
      {"explore", &Search::explore},
      {"refine", &Search::refine},
      {"finish", &Search::finish},
      {"hunt", &Search::hunt},
      {"refine", &Search::more_configs},
      // Only a small space gets past here before the budget ends.
      {"finish", &Search::rest_of_space},
      {"finish", &Search::finish_again},
      {"hunt", &Search::rest_nearby},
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
  if (general != starts_.end()) ask(*general, own_.size() <= kFit.enough_sampled ? SomeShapes(own_) : probes(), trials);
  std::erase_if(trials, [&](const Trial& trial) { return state_.best_us(trial.shape).has_value(); });
  return trials;
}

/// A family without starting points would otherwise have to be drawn by chance.
Trials Search::first_of_each_family() {
  Trials trials;
  if (std::exchange(has_introduced_families_, true)) return trials;
  for (const auto& [name, family] : state_.timings().families) {
    const bool is_known = std::ranges::count(state_.timings().configs, name, &Config::family) > 0;
    if (is_known || !family.is_tunable() || state_.is_listed()) continue;
    for (const std::size_t shape : SomeShapes(own_).first(std::min(own_.size(), kFit.enough_sampled))) {
      const std::optional<Config> config = generator_.first_of(family, shape);
      if (!config) continue;
      trials.push_back({shape, {state_.add(*config)}});
      break;
    }
  }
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
  std::ranges::stable_sort(std::span(trials).first(std::min(trials.size(), kFit.enough_sampled)), {},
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
  if (own_share_searched() >= kSearch.explore_until) return {};
  for (;;) {
    std::set<std::size_t> leaders;
    for (const std::size_t probe : probes()) {
      if (const auto leader = state_.leader(probe)) leaders.insert(*leader);
    }
    Trials trials;
    for (const std::size_t leader : leaders) ask(leader, probes(), trials);
    std::erase_if(trials, [&](const Trial& trial) { return !state_.is_promising(trial.configs[0], trial.shape); });
    // Leaders that wait for their turn come before more configurations.
    if (trials.size() < batch_size()) {
      trials = joined(trials, new_configs({probes().begin(), probes().end()}, width_, true));
    }
    if (trials.empty()) trials = whatever_is_left(probes());
    if (trials.empty() && state_.best_us(probes().front())) knows_space_ = true;
    if (!trials.empty() || probe_count_ == own_.size()) return trials;
    probe_count_ = std::min(probe_count_ + probe_count_ / kSearch.probes, own_.size());
  }
}

/// What lost on the probes may win elsewhere, and a space that is known has no new configuration to try there. So all
/// of it runs on as many shapes as a formula needs.
Trials Search::rows_for_formulas() {
  const auto has_work = [&](const Config& config) { return state_.kernel(config).cut().has_value(); };
  if (!knows_space_ || own_share_searched() >= 1 || std::ranges::none_of(state_.timings().configs, has_work)) return {};
  return whatever_is_left(SomeShapes(own_).first(std::min(own_.size(), kFit.least_rows)));
}

/// A packing that is second on every shape can be the best one to keep, though it has no leader. So before the limit
/// applies, the fastest configurations of each probe's best few packings run on all probes.
Trials Search::leaders_of_packings() const {
  if (!max_packings_ || own_share_searched() >= 1) return {};
  std::set<std::size_t> leaders;
  for (const std::size_t probe : probes()) {
    Packings seen;
    for (const std::size_t config : state_.ranking(probe)) {
      if (seen.size() < kFit.least_compared && seen.insert(state_.packing(config)).second) leaders.insert(config);
    }
  }
  Trials trials;
  for (const std::size_t leader : leaders) ask(leader, probes(), trials);
  return trials;
}

Trials Search::refine() {
  shortlist_.update();
  if (Trials trials = rows_for_formulas(); !trials.empty()) return trials;
  if (own_share_searched() >= kSearch.refine_until) return leaders_of_packings();
  const Trials trials = shortlist_.likely_winners(own_, knows_space_ ? width_ : batch_size() / 2);
  return knows_space_ ? trials : joined(trials, try_new_configs(width_));
}

Trials Search::finish_again() {
  shortlist_.update_fully();
  return finish();
}

Trials Search::finish() {
  limit_packings();
  Trials trials = shortlist_.likely_winners(own_, width_);
  if (trials.empty()) trials = shortlist_.all_chosen(own_, batch_size());
  if (trials.empty()) trials = untried_starts(own_);
  if (trials.empty() && state_.config_count() <= kSearch.few_configs) trials = whatever_is_left(own_);
  return trials;
}

/// A tile wins where it happens to fill the device, which neither the probes nor similar shapes need show. The starting
/// points and the included choices cover the useful tiles and are built already, so they run on every one of `shapes`.
Trials Search::untried_starts(SomeShapes shapes) const {
  const std::vector<std::size_t> all = joined(included_, starts_);
  Trials trials;
  for (const std::size_t shape : shapes) {
    if (trials.size() >= batch_size()) break;
    // The probes speak for the workload alone. A transpose needs another build, for which a CPU has to stop measuring.
    const Problem& problem = state_.problem(shape);
    const bool is_drawn = state_.table().origin(shape) == Origin::domain;
    const bool is_dear = is_drawn && state_.timings().device.is_cpu() && (problem.trans_a || problem.trans_b);
    for (const std::size_t start : is_dear ? included_ : all) {
      const bool is_wanted = is_drawn || shortlist_.has_family(state_.config(start).family);
      if (is_wanted && state_.is_promising(start, shape)) ask(start, {&shape, 1}, trials);
    }
  }
  return trials;
}

/// A large workload would otherwise take the whole budget.
Trials Search::due_hunt() {
  if (!hunt_.has_domain() || own_share_searched() < 1) return {};
  shortlist_.update();
  limit_packings();
  const Trials trials = shortlist_.expected_winners(own_, batch_size());
  return trials.empty() ? hunt() : trials;
}

/// After a survey of the domain, it first makes sure of what a selector would now choose on the shapes so far.
Trials Search::hunt() {
  const Shapes survey = surveyed(hunt_, kFit.enough_sampled / (state_.timings().device.is_cpu() ? 4 : 2));
  Trials trials = untried_starts(survey);
  if (trials.empty() && knows_space_) trials = whatever_is_left(SomeShapes(survey).first(survey.size() / 2));
  if (trials.empty()) trials = shortlist_.likely_winners(survey, batch_size());
  if (trials.empty()) trials = shortlist_.expected_winners(hunt_.shapes(), batch_size());
  if (!trials.empty()) return trials;
  trials = fresh_shapes();
  trials = joined(trials, shortlist_nearby(trials.empty() ? batch_size() : trials.size() / 4));
  const bool tries_new = !trials.empty() && progress_ < kSearch.checks_from.front() && !knows_space_;
  return tries_new ? joined(trials, try_new_configs(width_ / 2)) : trials;
}

Trials Search::fresh_shapes() {
  for (;;) {
    const Shapes fresh = hunt_.draw(width_ / 2, shortlist_.formulas());
    Trials trials = shortlist_.likely_winners(fresh, SIZE_MAX);
    if (fresh.empty() || !trials.empty() || shortlist_.members().empty()) return trials;
  }
}

Trials Search::shortlist_nearby(std::size_t quota) {
  // One of the user's shapes may have been too large or too slow for the device, and then so are those around it.
  double most_flops = 0;
  for (const std::size_t shape : own_) {
    if (state_.best_us(shape)) most_flops = std::max(most_flops, state_.problem(shape).flops());
  }
  Shapes shapes = nearby_;
  std::erase_if(shapes, [&](std::size_t shape) { return state_.problem(shape).flops() > most_flops; });
  Trials trials = shortlist_.likely_winners(bisection_.next_shapes(), quota);
  if (trials.empty()) trials = shortlist_.likely_winners(shapes, quota);
  return trials;
}

/// A leader tries the shapes next to its own, and so spreads for as long as it leads. New configurations go only to
/// shapes where there is something to beat.
Trials Search::try_new_configs(std::size_t count) {
  Shapes contested = joined(own_, nearby_);
  std::ranges::copy_if(hunt_.shapes(), std::back_inserter(contested),
                       [&](auto shape) { return std::ranges::count(own_, shape) == 0; });
  std::erase_if(contested, [&](std::size_t shape) {
    return state_.ranking(shape, kFit.least_compared).size() < kFit.least_compared;
  });
  const std::vector<ShapeEmbedding> embeddings = embeddings_of(problems_of(state_.timings().shapes));
  Trials trials;
  for (const std::size_t shape : contested) {
    if (trials.size() >= count * kSearch.trials_per_build) return trials;
    const std::optional<std::size_t> leader = state_.leader(shape);
    if (!leader || shortlist_.has(*leader)) continue;
    Shapes next;
    for (const Neighbour& neighbour : nearest(embeddings, shape, contested, kFit.similar_shapes)) {
      next.push_back(neighbour.index);
    }
    // The fit needs times on several shapes, so one that it must not miss goes on where its hints are against it.
    if (!is_far_ahead(*leader, shape)) {
      std::erase_if(next, [&](std::size_t other) { return !state_.is_promising(*leader, other); });
    }
    ask(*leader, next, trials);
  }
  // The user's shapes are drawn as often as all the added ones together.
  Shapes targets = contested;
  if (random_() % 2 == 0 && state_.table().origin(own_.front()) == Origin::workload) {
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
    if (state_.is_listed() || !family.is_tunable() || family.combinations() > kSearch.most_enumerated) continue;
    for (const Config& config : enumerate_configs(family, is_wanted)) state_.add(config);
  }
  Trials trials;
  for (std::size_t i = 0; i < shapes.size() && trials.size() < batch_size(); ++i) {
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
