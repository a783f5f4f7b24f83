#include "tuner/search/search.hpp"

#include <algorithm>
#include <numeric>

#include "tuner/constants.hpp"
#include "tuner/search/shapes.hpp"

namespace gemmsmith {
namespace {

Trials joined(Trials first, const Trials& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Search::Search(TuningHistory& history, std::size_t own_shapes, std::uint64_t seed, std::size_t width)
    : history_(history),
      random_(seed + history.timings().attempts.size()),  // a rerun must not draw the same numbers again
      generator_(history, random_),
      portfolio_(history),
      width_(width),
      is_rerun_(!history.timings().attempts.empty()),
      own_(representative_order(std::span(history.timings().shapes).first(own_shapes))),
      nearby_(history.shape_count() - own_shapes),
      probe_count_(std::min(kSearch.probes, own_shapes)),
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
  return batch;
}

Batch Search::choose(double progress) {
  Batch batch;
  const auto offers = [&](std::string_view phase, Trials trials) {
    batch = {phase, std::move(trials), phase == "start" || phase == "baseline"};
    return !batch.trials.empty();
  };
  if (offers("start", first_results()) || offers("start", starting_points())) return batch;
  const bool is_exploring = progress < kSearch.explore_until;
  // A rerun explores first: a baseline that was too slow for the last budget would otherwise use up this one too.
  if (!(is_rerun_ && is_exploring) && offers("baseline", baseline())) return batch;
  if (is_exploring && offers("explore", explore())) return batch;

  portfolio_.update();
  if (progress < kSearch.refine_until && offers("refine", refine())) return batch;
  if (offers("baseline", baseline()) || offers("finish", finish())) return batch;
  if (offers("nearby", go_nearby(progress < kSearch.new_configs_until)) || offers("refine", try_new_configs(width_))) {
    return batch;
  }
  if (offers("finish", whatever_is_left(own_))) return batch;
  portfolio_.update(true);
  if (!offers("finish", finish())) offers("nearby", go_nearby(false));
  return batch;
}

/// One configuration on every shape that has no time yet, so that even the smallest budget gives a selector.
Trials Search::first_results() {
  const auto is_general = [&](std::size_t start) {
    return history_.kernel(history_.config(start)).guard().constant() == 1;
  };
  const auto general = std::ranges::find_if(starts_, is_general);
  Trials trials;
  if (general != starts_.end()) ask(*general, own_, trials);
  std::erase_if(trials, [&](const Trial& trial) { return history_.best_us(trial.shape).has_value(); });
  return trials;
}

Trials Search::starting_points() {
  Trials trials;
  for (const std::size_t start : starts_) ask(start, probes(), trials);
  std::erase_if(trials, [&](const Trial& trial) { return !history_.is_promising(trial.configs[0], trial.shape); });
  return trials;
}

Trials Search::baseline() {
  Trials trials;
  if (const auto stock = history_.add_baseline()) ask(*stock, own_, trials);
  return trials;
}

/// A small space is measured in full on the probes, and then there are more probes.
Trials Search::explore() {
  for (;;) {
    std::set<std::size_t> leaders;
    for (const std::size_t probe : probes()) {
      std::ranges::copy(leaders_of(probe), std::inserter(leaders, leaders.end()));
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
  if (trials.empty() && history_.config_count() <= kSearch.few_configs) trials = whatever_is_left(own_);
  return trials.empty() && !history_.is_limited() ? portfolio_.finalists(own_, width_) : trials;
}

Trials Search::go_nearby(bool may_try_new) {
  // One of the user's shapes may have been too large or too slow for the device, and then so are those around it.
  double most_flops = 0;
  for (const std::size_t shape : own_) {
    if (history_.best_us(shape)) most_flops = std::max(most_flops, history_.problem(shape).flops());
  }
  Shapes shapes = nearby_;
  std::erase_if(shapes, [&](std::size_t shape) { return history_.problem(shape).flops() > most_flops; });
  const Trials trials = portfolio_.likely_winners(shapes, width_ * kSearch.trials_per_build);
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
    for (const std::size_t leader : leaders_of(shape)) {
      if (!portfolio_.has(leader)) ask(leader, next, trials);
    }
    std::erase_if(trials, [&](const Trial& trial) { return !history_.is_promising(trial.configs[0], trial.shape); });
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
    // The probes were chosen for being unlike each other.
    Shapes scored_on{shape};
    for (const Neighbour& other : nearest(embeddings_, shape, targets, is_exploring ? 0 : kSearch.scored_neighbours)) {
      scored_on.push_back(other.index);
    }
    const std::vector<Config> configs = generator_.propose(scored_on, is_exploring);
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
    if (history_.is_limited() || !family.is_tunable()) continue;
    for (const Config& config : enumerate_configs(family, is_wanted)) history_.add(config);
  }
  Trials trials;
  for (std::size_t i = 0; i < shapes.size() && trials.size() < width_ * kSearch.trials_per_build; ++i) {
    for (std::size_t config = 0; config < history_.config_count(); ++config) ask(config, shapes.subspan(i, 1), trials);
  }
  return trials;
}

/// The children of a configuration that compiles a size in serve that size only, so it does not lead.
Search::Shapes Search::leaders_of(std::size_t shape) const {
  Shapes leaders = history_.ranking(shape, kSearch.leaders_searched);
  std::erase_if(leaders, [&](std::size_t config) { return history_.is_specialised(config); });
  while (leaders.size() > kSearch.leaders) leaders.pop_back();
  while (leaders.size() > 1 &&
         *history_.time_us(leaders.back(), shape) > kSearch.close * *history_.time_us(leaders[0], shape)) {
    leaders.pop_back();
  }
  return leaders;
}

void Search::ask(std::size_t config, SomeShapes shapes, Trials& trials) const {
  for (const std::size_t shape : shapes) {
    if (history_.is_open(config, shape)) trials.push_back({shape, {config}});
  }
}

/// Drops repeats. Small shapes go first: a configuration that hangs or is wrong then shows it cheaply.
void Search::arrange(Trials& trials) const {
  std::set<std::pair<std::size_t, Shapes>> seen;
  std::erase_if(trials, [&](const Trial& trial) { return !seen.emplace(trial.shape, trial.configs).second; });
  std::ranges::stable_sort(
      trials, {}, [&](const Trial& trial) { return std::pair(history_.problem(trial.shape).flops(), trial.shape); });
}

}  // namespace gemmsmith
