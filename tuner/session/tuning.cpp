#include "tuner/session/tuning.hpp"

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>
#include <thread>

#include "core/range.hpp"
#include "core/variables.hpp"
#include "database/reader.hpp"
#include "database/recorder.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tuner/constants.hpp"
#include "tuner/search/exhaustive.hpp"
#include "tuner/search/search.hpp"
#include "tuner/search/shapes.hpp"
#include "tuner/search/spills.hpp"
#include "tuner/session/budget.hpp"
#include "tuner/session/family_selection.hpp"
#include "tuner/session/open_measurer.hpp"

namespace gemmsmith {
namespace {

/// Thrown out of a wait when the budget ends or the user interrupts. What was in flight is not recorded.
struct Stop {};

Json settings_of(const TuningOptions& options) {
  Json settings = {{"gemmsmith", GEMMSMITH_VERSION}, {"seed", options.seed}, {"timeout_s", options.timeout.count()}};
  if (options.budget) settings["budget_s"] = options.budget->count();
  if (options.max_measurements) settings["max_measurements"] = *options.max_measurements;
  if (options.cooldown.count() > 0) settings["cooldown_s"] = options.cooldown.count();
  if (options.shard.count > 1) settings["shard"] = fmt::format("{}/{}", options.shard.index, options.shard.count);
  if (!options.allowed.empty()) settings["set"] = options.allowed;
  if (options.domain) settings["domain"] = options.domain->text();
  if (options.is_exhaustive) settings["exhaustive"] = true;
  if (options.replay) settings["replay"] = options.replay->table.filename().string();
  return settings;
}

std::vector<Shape> of_type(DataType dtype, std::vector<Shape> shapes) {
  std::erase_if(shapes, [&](const Shape& shape) { return shape.problem.dtype != dtype; });
  return shapes;
}

/// A trial of the search, with its first configuration as a measurer takes it.
struct Task {
  Trial trial;
  Job job;
};

/// With what the search knows that can cut the measurement short.
TimeRequest request_for(const Task& task, const SearchState& state) {
  const auto& [trial, job] = task;
  const std::size_t first = trial.configs.front();
  TimeRequest request{.job = job, .has_run_before = state.has_time(first)};
  for (const std::size_t rival : std::span(trial.configs).subspan(1)) request.rivals.push_back(state.config(rival));
  // The baseline is there for comparison, so it gets all its samples however slow it is.
  const std::optional<double> best_us = state.best_us(trial.shape);
  if (!best_us || !request.rivals.empty() || state.is_baseline(first)) return request;
  request.cutoff_us = kSearch.hopeless * *best_us;
  // A CPU's private memory is its stack, which says little about speed.
  if (!trial.runs_if_it_spills && !request.has_run_before && !state.timings().device.is_cpu()) {
    request.most_private_bytes = private_memory_limit(state, job.config.family).value_or(INT32_MAX);
  }
  return request;
}

class Tuning {
 public:
  Tuning(const TuningOptions& options, Progress& progress, const std::atomic<bool>& interrupted)
      : options_(options),
        progress_(progress),
        interrupted_(interrupted),
        total_(options.budget, options.max_measurements) {}

  TuningResult run(const Catalog& catalog) {
    try {
      measurer_ = open_measurer(
          options_, catalog, [this] { heartbeat(); }, progress_);
      shapes_ = measurer_->workload(options_.shapes);
      total_ = Budget(options_.budget, options_.max_measurements);  // waiting for the device is no part of it
      tune_all_types();
    } catch (const Stop&) {
      result_.is_exhausted = false;
    }
    result_.elapsed = total_.elapsed();
    result_.was_interrupted = interrupted_;
    return result_;
  }

 private:
  void tune_all_types() {
    result_.device = measurer_->device();
    share_ = options_.shard.share_of(shapes_);
    result_.shapes = share_.size();
    if (options_.database.has_parent_path()) make_folder(options_.database.parent_path());
    Database database = options_.database.empty() ? Database() : Database(options_.database, Database::Access::write);
    if (const auto& migration = database.migration()) progress_.note("warning: " + *migration);
    result_.method = measurer_->start(options_.method, last_method(database, result_.device.name));
    std::vector<Shape> stored = shapes_;
    std::ranges::copy(options_.ranges, std::back_inserter(stored));
    Recorder recorder(database, result_.device, measurer_->families(), stored, settings_of(options_), result_.method);
    for (const std::string& config : recorder.blamed()) {
      progress_.note(fmt::format("warning: {} was running when two tunings died, and counts as crashed", config));
    }
    if (recorder.has_suspects()) measurer_->require_health();
    const std::set<DataType> dtypes = shapes_.empty() ? options_.dtypes : dtypes_of(share_);
    if (dtypes.empty()) progress_.note("warning: there are more shards than shapes, and this one has none");
    double shares_left = 1;
    for (const auto& [dtype, share] : shares_of(dtypes, share_)) {
      if (interrupted_) break;
      part_ = total_.part(dtype == *dtypes.rbegin() ? 1 : share / shares_left);
      shares_left -= share;
      baseline_part_.reset();
      tune_type(dtype, database, recorder);
      recorder.clear_notes();
    }
  }

  /// A table has no shapes to add, and must not give away those that it was not asked about.
  [[nodiscard]] std::size_t nearby_count(std::size_t own) const {
    const std::size_t usual = options_.is_exhaustive ? 0 : std::min(kSearch.nearby_for_each * own, kSearch.most_nearby);
    return measurer_->abilities().is_live && own > 0 ? options_.nearby_shapes.value_or(options_.domain ? 0 : usual) : 0;
  }

  [[nodiscard]] std::optional<Domain> domain_beside(const std::vector<Shape>& ranges) const {
    const bool is_told_what_to_time = !ranges.empty() || options_.nearby_shapes || options_.is_exhaustive;
    if (options_.domain || is_told_what_to_time || !measurer_->abilities().is_live) return options_.domain;
    return Domain();
  }

  /// The nearby shapes of this shard, and those that earlier runs drew from any domain.
  [[nodiscard]] std::vector<Shape> added_shapes(const Timings& stored, const std::vector<Shape>& ranges,
                                                const std::optional<Domain>& domain) const {
    const std::vector<Shape> own = of_type(stored.dtype, shapes_);
    const std::size_t count = nearby_count(own.size());
    std::vector<Shape> added;
    if (count > 0) {
      added = options_.shard.share_of(ranges.empty() ? shapes_nearby(own, count) : lengths_between(ranges, own, count));
    }
    std::set<Problem> taken;
    for (const Shape& shape : own) taken.insert(shape.problem);
    for (const Shape& shape : added) taken.insert(shape.problem);
    std::ranges::copy_if(stored.shapes, std::back_inserter(added), [&](const Shape& shape) {
      return domain && origin_of(shape) == Origin::domain && !taken.contains(shape.problem);
    });
    // They are stored by size, and the first few have to stand for all.
    std::shuffle(std::ranges::find(added, Origin::domain, origin_of), added.end(), Random(1));
    return added;
  }

  /// With values set, the other configurations must be neither measured again nor built upon.
  Timings stored_timings(DataType dtype, Database& database) {
    Timings stored =
        read_timings(database, result_.device, dtype, measurer_->families(), result_.method, options_.timeout.count());
    if (options_.allowed.empty()) return stored;
    std::vector<std::size_t> kept;
    for (std::size_t index = 0; index < stored.configs.size(); ++index) {
      const Config& config = stored.configs[index];
      if (std::ranges::find(measurer_->families(), config.family, &Family::name)->allows(config)) kept.push_back(index);
    }
    return stored.with_configs(kept);
  }

  void tune_type(DataType dtype, Database& database, Recorder& recorder) {
    const std::vector<Shape> ranges = of_type(dtype, options_.ranges);
    const std::optional<Domain> domain = domain_beside(ranges);
    const Timings stored = stored_timings(dtype, database);
    // The fit will see the ranges of earlier runs too.
    FitOptions fit = options_.fit;
    if (!fit.max_packings) fit.max_packings = usual_packings(stored.ranges.empty() ? ranges : stored.ranges);
    SearchState state(stored, measurer_->families(), of_type(dtype, share_), added_shapes(stored, ranges, domain));
    if (const std::size_t known = state.timings().attempts.size(); known > 0) {
      progress_.note(fmt::format("Continuing {} from {} stored measurements", name_of(dtype), known));
    }
    intake_ = measurer_->begin(dtype, problems_of(state.timings().shapes));
    if (intake_.listing) state.limit_to(*intake_.listing);
    try {
      if (options_.peer_goal) {
        planned_ = options_.peer_goal->configs * shapes_.size();
        PeerSearch search(state, *options_.peer_goal, options_.seed, intake_.width);
        run_batches([&] { return search.next(); }, 0, state, recorder);
      } else {
        if (options_.is_exhaustive) run_exhaustive(state, recorder);
        // Shards of a domain must not draw the same shapes.
        const std::uint64_t seed = options_.seed + (domain ? std::uint64_t{options_.shard.index} << 32 : 0);
        Search search(state, {seed, intake_.width, ranges, fit, measurer_->abilities(), domain});
        run_search(search, state, recorder);
      }
    } catch (const Stop&) {
      result_.is_exhausted = false;
    }
    for (std::size_t shape = 0; shape < state.shape_count(); ++shape) {
      const Origin origin = state.table().origin(shape);
      if (origin == Origin::workload && !state.best_us(shape)) result_.without_time.push_back(state.problem(shape));
      if (origin != Origin::workload && state.best_us(shape)) {
        ++(origin == Origin::nearby ? result_.nearby_shapes : result_.drawn_shapes);
      }
    }
    warn_of_untried(state.timings());
    result_.timings.push_back(state.timings());
  }

  /// The user's own families, and those named, would otherwise seem to have lost.
  void warn_of_untried(const Timings& timings) {
    std::set<std::string> tried;
    for (const Attempt& attempt : timings.attempts) tried.insert(timings.configs[attempt.config].family);
    for (const Family& family : measurer_->families()) {
      const bool is_wanted =
          family.is_tunable() && (!options_.families.empty() || !Catalog::builtin().all().contains(family.name));
      if (!is_wanted || tried.contains(family.name) ||
          family_unsupported_reason(family, timings.device, timings.dtype)) {
        continue;
      }
      progress_.note(fmt::format("warning: {} was not tried in {}: the run ended first, or it suits no shape",
                                 family.name, name_of(timings.dtype)));
    }
  }

  /// The search that follows finds nothing new. It compares the closest, checks the finalists and times the baseline.
  void run_exhaustive(SearchState& state, Recorder& recorder) {
    ExhaustiveSweep sweep(state, intake_.width);
    const std::size_t shapes = state.table().shapes_of(Origin::workload).size();
    progress_.note(fmt::format("The exhaustive sweep in {} has {} on {}: {}, of which {} are still to make",
                               name_of(state.timings().dtype), counted(sweep.config_count(), "configuration"),
                               counted(shapes, "shape"), counted(sweep.cell_count(), "measurement"),
                               sweep.open_count()));
    planned_ = measured_ + sweep.open_count();
    run_batches([&] { return sweep.next(); }, intake_.lookahead, state, recorder);
  }

  void run_search(Search& search, SearchState& state, Recorder& recorder) {
    bool is_baseline_due = options_.times_baseline;
    const auto baseline_from = [&](double share) {
      if (part_->share_spent() >= share && std::exchange(is_baseline_due, false)) {
        time_baseline(search.baseline(), state, recorder);
      }
    };
    try {
      run_batches([&] { return search.next(part_->share_spent()); }, intake_.lookahead, state, recorder,
                  [&] { baseline_from(kSearch.refine_until); });
      baseline_from(0);
    } catch (const Stop&) {
      // Checks are no measurements, so a limit on those does not end them.
      part_->lift_limit_on_measurements();
      baseline_part_.reset();
      heartbeat();
      run_batches([&] { return search.next_checks(); }, 0, state, recorder);
      throw;
    }
  }

  /// Its share is a hard limit, which cuts short even a build.
  void time_baseline(const Trials& trials, SearchState& state, Recorder& recorder) {
    const std::string phase = std::exchange(phase_, fmt::format("{} baseline", name_of(state.timings().dtype)));
    baseline_part_ = part_->share(kSearch.baseline_share);
    try {
      for (const Trial& trial : trials) {
        run_trial({trial, {state.config(trial.configs.front()), state.problem(trial.shape), true}}, state, recorder);
        baseline_part_.value().count_measurement();
      }
    } catch (const Stop&) {
      if (baseline_part_.value().share_spent() < 1) throw;
    }
    baseline_part_.reset();
    phase_ = phase;
  }

  void run_batches(
      const std::function<Batch()>& next_batch, std::size_t lookahead, SearchState& state, Recorder& recorder,
      const std::function<void()>& after_trial = [] {}) {
    std::deque<Task> waiting;
    bool needs_results = false;  // there is nothing to ask for until the waiting trials are done
    for (;;) {
      if (waiting.empty() || (waiting.size() <= lookahead && !needs_results)) {
        const Batch batch = next_batch();
        needs_results = batch.trials.empty();
        if (needs_results && waiting.empty()) return;
        if (!needs_results) phase_ = fmt::format("{} {}", name_of(state.timings().dtype), batch.phase);
        std::ranges::copy(prepared(batch.trials, state, recorder), std::back_inserter(waiting));
      }
      const auto next = first_ready(waiting);
      run_trial(*next, state, recorder);
      waiting.erase(next);
      after_trial();
    }
  }

  std::deque<Task>::iterator first_ready(std::deque<Task>& waiting) {
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
      const auto ready = std::ranges::find_if(waiting, [&](const Task& task) { return measurer_->is_ready(task.job); });
      if (ready != waiting.end()) return ready;
      heartbeat();
    }
  }

  std::vector<Task> prepared(const Trials& trials, SearchState& state, Recorder& recorder) {
    std::vector<Task> tasks;
    std::vector<Job> jobs;
    std::vector<std::pair<Config, Problem>> untried;
    std::vector<Shape> drawn;
    for (const Trial& trial : trials) {
      const Shape& shape = state.timings().shapes[trial.shape];
      if (origin_of(shape) == Origin::domain && stored_draws_.insert(shape.problem).second) drawn.push_back(shape);
      for (const std::size_t config : trial.configs) {
        if (!trial.variant) state.expect(config, trial.shape);
      }
      const Config& config = state.config(trial.configs.front());
      const Problem problem = trial.variant.value_or(state.problem(trial.shape));
      tasks.push_back({trial, jobs.emplace_back(Job{config, problem, recorder.is_suspect(config)})});
      if (measurer_->abilities().is_live && builds_.insert(state.kernel(config).build_key(problem)).second) {
        untried.emplace_back(config, state.problem(trial.shape));
      }
    }
    recorder.add_shapes(drawn);
    recorder.note_builds(untried);
    measurer_->prepare(jobs);
    return tasks;
  }

  void run_trial(Task task, SearchState& state, Recorder& recorder) {
    Trial& trial = task.trial;
    const std::size_t first = trial.configs.front();
    if (trial.variant && !state.needs_check(first, *trial.variant)) return;
    const auto is_ruled_out = [&](std::size_t config) { return state.is_ruled_out(config); };
    const bool is_moot = state.is_closed(trial.shape) || std::ranges::any_of(trial.configs, is_ruled_out);
    if (!is_moot) pause_for(options_.cooldown, [this] { heartbeat(); });
    heartbeat();
    if (trial.variant) state.begin_check(first, *trial.variant);
    if (is_moot) {
      for (const std::size_t config : trial.configs) state.give_up(config, trial.shape);
      return;
    }
    while (!part_->allows(trial.configs.size())) trial.configs.pop_back();
    // Those that are timed side by side have all run on the shape before.
    if (measurer_->abilities().is_live && trial.configs.size() == 1) {
      recorder.note_launch(state.config(first), state.problem(trial.shape));
    }
    trial.variant ? run_check(task, state, recorder) : run_timing(task, state, recorder);
  }

  /// Only a failure counts as a measurement.
  void run_check(const Task& task, SearchState& state, Recorder& recorder) {
    const auto& [trial, job] = task;
    const std::size_t config = trial.configs.front();
    const Outcome outcome = measurer_->check(job);
    if (outcome.status == Status::ok) state.pass_check(config, job.problem);
    if (!outcome.has_failed()) recorder.clear_launch(job.config, state.problem(trial.shape));
    recorder.record_checks(job.config, job.problem.dtype, state.passed_checks(config));
    if (outcome.has_failed()) record(config, trial.shape, outcome, 0, state, recorder);
  }

  void run_timing(const Task& task, SearchState& state, Recorder& recorder) {
    const auto& [trial, job] = task;
    const std::size_t first = trial.configs.front();
    const auto [outcomes, is_problem_unusable] = measurer_->time(request_for(task, state));
    if (is_problem_unusable) state.close(trial.shape);
    // From its first time on, the database tells that a configuration still lacks its checks.
    const bool gets_first_time = outcomes.front().status == Status::ok && !state.has_time(first);
    if (measurer_->abilities().verifies && gets_first_time && !state.is_baseline(first)) {
      recorder.record_checks(job.config, job.problem.dtype, state.passed_checks(first));
    }
    const std::size_t comparison = outcomes.size() > 1 ? state.new_comparison() : 0;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      record(trial.configs[i], trial.shape, outcomes[i], comparison, state, recorder);
    }
  }

  void record(std::size_t config, std::size_t shape, const Outcome& outcome, std::size_t comparison, SearchState& state,
              Recorder& recorder) {
    recorder.record(state.config(config), state.problem(shape), outcome, comparison);
    state.record(attempt_from(outcome, shape, config, comparison));
    total_.count_measurement();
    part_->count_measurement();
    ++result_.counts[outcome.status];
    ++measured_;

    // The first failure of each kind in a family is shown in full, and the rest are in the database.
    if (outcome.status == Status::ok || !shown_.emplace(state.config(config).family, outcome.status).second) return;
    progress_.note(fmt::format("warning: {} on {}: {}: {:.4000}", state.config(config).text,
                               outcome.failed_on.value_or(state.problem(shape)).text(), name_of(outcome.status),
                               outcome.detail));
  }

  /// For a sweep roughly, since failures and finalists come on top.
  [[nodiscard]] double share_done() const {
    const double swept = planned_ > 0 ? static_cast<double>(measured_) / static_cast<double>(planned_) : 0;
    return std::max(total_.share_spent(), std::min(swept, 0.99));
  }

  void heartbeat() {
    const auto now = Clock::now();
    if (const auto waited = now - std::exchange(last_beat_, now); part_ && measurer_->is_cut_off()) {
      total_.refund(waited);
      part_->refund(waited);
    }
    const auto is_spent = [](const std::optional<Budget>& budget) { return budget && budget->share_spent() >= 1; };
    if (interrupted_ || is_spent(part_) || is_spent(baseline_part_)) throw Stop();
    if (!part_) return;  // still opening the device
    const std::size_t failed = measured_ - (result_.counts.contains(Status::ok) ? result_.counts.at(Status::ok) : 0);
    progress_.show(
        {share_done(), total_.time_left(), fmt::format("{}: {} measured, {} failed", phase_, measured_, failed)});
  }

  const TuningOptions& options_;
  Progress& progress_;
  const std::atomic<bool>& interrupted_;
  Budget total_;
  std::optional<Budget> part_;           ///< of the data type being tuned
  std::optional<Budget> baseline_part_;  ///< while the baseline is being timed
  std::unique_ptr<Measurer> measurer_;
  Intake intake_{0};  ///< of the data type being tuned
  std::vector<Shape> shapes_;
  std::vector<Shape> share_;  ///< those of this shard
  TuningResult result_;
  std::set<std::string> builds_;  ///< that this run has asked for
  std::set<Problem> stored_draws_;
  Clock::time_point last_beat_ = Clock::now();
  std::string phase_;
  std::size_t measured_ = 0;
  std::size_t planned_ = 0;  ///< measurements, if a sweep knows them
  std::set<std::pair<std::string, Status>> shown_;
};

}  // namespace

std::string TuningResult::why_untimed(const Problem& problem) const {
  const Timings& known = *std::ranges::find(timings, problem.dtype, &Timings::dtype);
  std::vector<Family> families;
  for (const auto& entry : known.families) families.push_back(entry.second);
  const FamilySupport support = family_support(families, known.device, known.dtype, problem_scope(problem));
  if (!support.can_run) return fmt::format("{}", fmt::join(support.reasons, "; "));

  const auto is_failure_there = [&](const Attempt& attempt) {
    return attempt.status != Status::ok && known.shapes[attempt.shape].problem == problem;
  };
  if (std::ranges::any_of(known.attempts, is_failure_there)) return "`gemmsmith export` has its failures";
  return is_exhausted ? "no working configuration's rules allow it" : "the budget ended first";
}

TuningResult tune(const TuningOptions& options, const Catalog& catalog, Progress& progress,
                  const std::atomic<bool>& interrupted) {
  return Tuning(options, progress, interrupted).run(catalog);
}

}  // namespace gemmsmith
