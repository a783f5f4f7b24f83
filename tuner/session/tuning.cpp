#include "tuner/session/tuning.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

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
#include "tuner/session/budget.hpp"
#include "tuner/session/family_selection.hpp"
#include "tuner/session/live_device.hpp"
#include "tuner/transport/device_choice.hpp"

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
  if (options.is_exhaustive) settings["exhaustive"] = true;
  if (options.replay) settings["replay"] = options.replay->table.filename().string();
  return settings;
}

std::set<DataType> dtypes_of(const std::vector<Shape>& shapes) {
  std::set<DataType> dtypes;
  for (const Shape& shape : shapes) dtypes.insert(shape.problem.dtype);
  return dtypes;
}

std::vector<Shape> of_type(DataType dtype, std::vector<Shape> shapes) {
  std::erase_if(shapes, [&](const Shape& shape) { return shape.problem.dtype != dtype; });
  return shapes;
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
      options_.replay ? open_table() : open_device(catalog);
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
    result_.method = measurer_->method_for(wanted_method(database));
    std::vector<Shape> stored = shapes_;
    std::ranges::copy(options_.ranges, std::back_inserter(stored));
    Recorder recorder(database, result_.device, measurer_->families(), stored, settings_of(options_), result_.method);
    progress_.note(options_.replay ? fmt::format("Replaying the timings of {}", result_.device.name)
                                   : fmt::format("Tuning on {} (driver {}), timed on {}", result_.device.name,
                                                 result_.device.driver, result_.method.text()));
    for (const std::string& config : recorder.blamed()) {
      progress_.note(fmt::format("warning: {} was running when two tunings died, and counts as crashed", config));
    }
    if (recorder.has_suspects()) measurer_->require_health();
    if (share_.empty()) progress_.note("warning: there are more shards than shapes, and this one has none");
    std::size_t dtypes_left = dtypes_of(share_).size();
    for (const DataType dtype : dtypes_of(share_)) {
      if (interrupted_) break;
      part_ = total_.part(dtypes_left--);
      baseline_part_.reset();
      tune_type(dtype, database, recorder);
      recorder.clear_notes();
    }
  }

  /// Times of different methods are never pooled, so a database goes on as it was.
  TimingMethod wanted_method(Database& database) {
    const std::optional<TimingMethod> stored = last_method(database, result_.device.name);
    const TimingMethod wanted = options_.method.or_else(stored.value_or(TimingMethod()));
    if (options_.replay || !stored) return wanted;
    if (wanted != *stored) {
      progress_.note(fmt::format(
          "warning: the database's last times are from {}, and will not be pooled with the new ones", stored->text()));
    } else if (wanted != options_.method.or_else({})) {
      progress_.note("The database goes on as it was timed so far; --clock and --cache would start it anew");
    }
    return wanted;
  }

  void open_device(const Catalog& catalog) {
    const Heartbeat beat = [this] { heartbeat(); };
    const Inventory inventory = take_inventory(options_.worker, beat);
    WorkerSetup setup{options_.worker, choose_device(inventory.devices, options_.device),
                      choose_families(catalog, options_.families, inventory.backends, options_.times_baseline),
                      options_.timeout, inventory.cores};
    for (const std::string& note : keep_to(options_.allowed, setup.families)) progress_.note("warning: " + note);
    const auto advice = hidden_nvidia_advice(inventory.devices);
    if (advice && options_.worker == local_worker()) progress_.note("warning: " + *advice);
    setup.claim = &claim_.emplace(setup.command, setup.device_index, options_.reconnect, beat, progress_);
    total_ = Budget(options_.budget, options_.max_measurements);  // waiting for the device is no part of it
    measurer_ = std::make_unique<LiveDevice>(std::move(setup), options_.jobs, beat, progress_);
    shapes_ = options_.shapes;
    for (const std::string& note :
         check_families(measurer_->families(), !options_.families.empty(), measurer_->device(), dtypes_of(shapes_))) {
      progress_.note("warning: " + note);
    }
  }

  void open_table() {
    auto replay = std::make_unique<Replay>(*options_.replay);
    for (const std::string& note : replay->left_out()) progress_.note("warning: " + note);
    shapes_ = options_.shapes.empty() ? replay->shapes() : options_.shapes;
    if (std::ranges::none_of(shapes_, [&](const Shape& shape) { return replay->has(shape.problem); })) {
      throw InputError("{}: has none of these shapes in these data types", options_.replay->table.string());
    }
    measurer_ = std::move(replay);
  }

  /// A table has no shapes to add, and must not give away those that it was not asked about.
  [[nodiscard]] std::size_t nearby_count(std::size_t own) const {
    const std::size_t usual = options_.is_exhaustive ? 0 : std::min(kSearch.nearby_for_each * own, kSearch.most_nearby);
    return options_.replay ? 0 : options_.nearby_shapes.value_or(usual);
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
    std::vector<Shape> shapes = of_type(dtype, share_);
    const std::size_t own = shapes.size();
    const std::vector<Shape> of_all_shards = of_type(dtype, shapes_);
    const std::vector<Shape> ranges = of_type(dtype, options_.ranges);
    const std::size_t count = nearby_count(of_all_shards.size());
    const std::vector<Shape> nearby =
        ranges.empty() ? shapes_nearby(of_all_shards, count) : lengths_between(ranges, of_all_shards, count);
    std::ranges::copy(options_.shard.share_of(nearby), std::back_inserter(shapes));
    const Timings stored = stored_timings(dtype, database);
    // The fit will see the ranges of earlier runs too.
    FitOptions fit = options_.fit;
    if (!fit.max_packings) fit.max_packings = usual_packings(stored.ranges.empty() ? ranges : stored.ranges);
    TuningHistory history(stored, measurer_->families(), shapes);
    if (const std::size_t known = history.timings().attempts.size(); known > 0) {
      progress_.note(fmt::format("Continuing {} from {} stored measurements", name_of(dtype), known));
    }
    const std::size_t width = measurer_->begin(history);
    try {
      if (options_.sweep) {
        planned_ = options_.sweep->configs * shapes_.size();
        Sweep sweep(history, *options_.sweep, options_.seed, width);
        run_batches([&] { return sweep.next(); }, 0, history, recorder);
      } else {
        if (options_.is_exhaustive) run_exhaustive(own, width, history, recorder);
        Search search(history, own, options_.seed, width, ranges, fit);
        run_search(search, history, recorder);
      }
    } catch (const Stop&) {
      result_.is_exhausted = false;
    }
    for (std::size_t shape = 0; shape < shapes.size(); ++shape) {
      if (shape < own && !history.best_us(shape)) result_.without_time.push_back(shapes[shape].problem);
      if (shape >= own && history.best_us(shape)) ++result_.nearby_shapes;
    }
    warn_of_untried(history.timings());
    result_.timings.push_back(history.timings());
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
  void run_exhaustive(std::size_t shapes, std::size_t width, TuningHistory& history, Recorder& recorder) {
    ExhaustiveSweep sweep(history, shapes, width);
    progress_.note(fmt::format("The exhaustive sweep in {} has {} on {}: {}, of which {} are still to make",
                               name_of(history.timings().dtype), counted(sweep.config_count(), "configuration"),
                               counted(shapes, "shape"), counted(sweep.cell_count(), "measurement"),
                               sweep.open_count()));
    planned_ = measured_ + sweep.open_count();
    run_batches([&] { return sweep.next(); }, measurer_->lookahead(), history, recorder);
  }

  void run_search(Search& search, TuningHistory& history, Recorder& recorder) {
    bool is_baseline_due = options_.times_baseline;
    const auto baseline_from = [&](double share) {
      if (part_->share_spent() >= share && std::exchange(is_baseline_due, false)) {
        time_baseline(search.baseline(), history, recorder);
      }
    };
    try {
      run_batches([&] { return search.next(part_->share_spent()); }, measurer_->lookahead(), history, recorder,
                  [&] { baseline_from(kSearch.baseline_from); });
      baseline_from(0);
    } catch (const Stop&) {
      // Checks are no measurements, so a limit on those does not end them.
      part_->lift_limit_on_measurements();
      baseline_part_.reset();
      heartbeat();
      run_batches([&] { return search.next_checks(); }, 0, history, recorder);
      throw;
    }
  }

  /// Its share is a hard limit, which cuts short even a build.
  void time_baseline(Trials trials, TuningHistory& history, Recorder& recorder) {
    const std::string phase = std::exchange(phase_, fmt::format("{} baseline", name_of(history.timings().dtype)));
    baseline_part_ = part_->share(kSearch.baseline_share);
    try {
      for (Trial& trial : trials) {
        trial.builds_in_timer = true;
        run_trial(trial, history, recorder);
        baseline_part_.value().count_measurement();
      }
    } catch (const Stop&) {
      if (baseline_part_.value().share_spent() < 1) throw;
    }
    baseline_part_.reset();
    phase_ = phase;
  }

  void run_batches(
      const std::function<Batch()>& next_batch, std::size_t lookahead, TuningHistory& history, Recorder& recorder,
      const std::function<void()>& after_trial = [] {}) {
    std::deque<Trial> waiting;
    bool needs_results = false;  // there is nothing to ask for until the waiting trials are done
    for (;;) {
      if (waiting.empty() || (waiting.size() <= lookahead && !needs_results)) {
        const Batch batch = next_batch();
        needs_results = batch.trials.empty();
        if (needs_results && waiting.empty()) return;
        if (!needs_results) phase_ = fmt::format("{} {}", name_of(history.timings().dtype), batch.phase);
        std::ranges::copy(prepared(batch.trials, history, recorder), std::back_inserter(waiting));
      }
      const auto next = waiting.begin() + static_cast<std::ptrdiff_t>(measurer_->pick(waiting, history));
      run_trial(*next, history, recorder);
      waiting.erase(next);
      after_trial();
    }
  }

  Trials prepared(Trials trials, TuningHistory& history, Recorder& recorder) {
    std::vector<std::pair<Config, Problem>> untried;
    for (Trial& trial : trials) {
      for (const std::size_t config : trial.configs) {
        if (!trial.variant) history.expect(config, trial.shape);
      }
      const Config& config = history.config(trial.configs.front());
      const Problem problem = trial.variant.value_or(history.problem(trial.shape));
      trial.builds_in_timer = recorder.is_suspect(config);
      if (!options_.replay && builds_.insert(history.kernel(config).build_key(problem)).second) {
        untried.emplace_back(config, history.problem(trial.shape));
      }
    }
    recorder.note_builds(untried);
    measurer_->prepare(trials, history);
    return trials;
  }

  void run_trial(Trial trial, TuningHistory& history, Recorder& recorder) {
    const std::size_t first = trial.configs.front();
    if (trial.variant && !history.needs_check(first, *trial.variant)) return;
    const auto is_ruled_out = [&](std::size_t config) { return history.is_ruled_out(config); };
    const bool is_moot = history.is_closed(trial.shape) || std::ranges::any_of(trial.configs, is_ruled_out);
    if (!is_moot) pause_for(options_.cooldown, [this] { heartbeat(); });
    heartbeat();
    if (trial.variant) history.begin_check(first, *trial.variant);
    if (is_moot) {
      for (const std::size_t config : trial.configs) history.give_up(config, trial.shape);
      return;
    }
    while (!part_->allows(trial.configs.size())) trial.configs.pop_back();
    // Those that are timed side by side have all run on the shape before.
    if (!options_.replay && trial.configs.size() == 1) {
      recorder.note_launch(history.config(first), history.problem(trial.shape));
    }
    const std::vector<Outcome> outcomes = measurer_->measure(trial, history);
    if (outcomes.empty()) recorder.clear_launch(history.config(first), history.problem(trial.shape));
    const bool gets_first_time = !outcomes.empty() && outcomes.front().status == Status::ok && !history.has_time(first);
    if (!options_.replay && (trial.variant || gets_first_time) && !history.is_baseline(first)) {
      recorder.record_checks(history.config(first), history.timings().dtype, history.passed_checks(first));
    }
    const std::size_t comparison = outcomes.size() > 1 ? history.new_comparison() : 0;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      record(trial.configs[i], trial.shape, outcomes[i], comparison, history, recorder);
    }
  }

  void record(std::size_t config, std::size_t shape, const Outcome& outcome, std::size_t comparison,
              TuningHistory& history, Recorder& recorder) {
    recorder.record(history.config(config), history.problem(shape), outcome, comparison);
    history.record(attempt_from(outcome, shape, config, comparison));
    total_.count_measurement();
    part_->count_measurement();
    ++result_.counts[outcome.status];
    ++measured_;

    // The first failure of each kind in a family is shown in full, and the rest are in the database.
    if (outcome.status == Status::ok || !shown_.emplace(history.config(config).family, outcome.status).second) return;
    progress_.note(fmt::format("warning: {} on {}: {}: {:.4000}", history.config(config).text,
                               outcome.failed_on.value_or(history.problem(shape)).text(), name_of(outcome.status),
                               outcome.detail));
  }

  /// For a sweep roughly, since failures and finalists come on top.
  [[nodiscard]] double share_done() const {
    const double swept = planned_ > 0 ? static_cast<double>(measured_) / static_cast<double>(planned_) : 0;
    return std::max(total_.share_spent(), std::min(swept, 0.99));
  }

  void heartbeat() {
    const auto now = Clock::now();
    if (const auto waited = now - std::exchange(last_beat_, now); part_ && claim_ && claim_->is_lost()) {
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
  std::optional<DeviceClaim> claim_;
  std::unique_ptr<Measurer> measurer_;
  std::vector<Shape> shapes_;
  std::vector<Shape> share_;  ///< those of this shard
  TuningResult result_;
  std::set<std::string> builds_;  ///< that this run has asked for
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
