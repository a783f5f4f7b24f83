#include "tuner/measure/replay.hpp"

#include <algorithm>

#include "database/import/import.hpp"
#include "database/import/timing_file.hpp"
#include "database/reader.hpp"
#include "support/error.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

std::pair<std::size_t, std::size_t> cell_of(const Attempt& attempt) { return {attempt.shape, attempt.config}; }

std::vector<ImportedRun> runs_of_one_device(std::vector<ImportedRun> runs, const ReplayOptions& options) {
  std::set<std::string> names;
  for (const ImportedRun& run : runs) names.insert(run.timings.device.name);
  if (names.size() == 1) {
    for (ImportedRun& run : runs) run.timings.device.name = options.device.empty() ? *names.begin() : options.device;
  } else if (!names.contains(options.device)) {
    throw InputError("{}: has several devices; give --device with one of:\n  {}", options.table.string(),
                     fmt::join(names, "\n  "));
  }
  std::erase_if(runs, [&](auto& run) { return names.size() > 1 && run.timings.device.name != options.device; });
  return runs;
}

}  // namespace

Replay::Replay(const ReplayOptions& options, const Catalog& catalog, Progress& progress)
    : file_(options.table), progress_(progress) {
  // By way of a database, so that the table is read as it would be after an import.
  Database scratch;
  TimingFile file = read_timing_file(
      options.table, {.dtype = options.dtype, .compute_units = options.compute_units, .catalog = &catalog});
  file.runs = runs_of_one_device(std::move(file.runs), options);
  located(options.table.string(), [&] { store_runs(scratch, file.runs); });
  StoredTimings stored = read_timings(scratch);
  for (const std::string& note : file.notes) progress.note("warning: " + note);
  for (const std::string& note : stored.left_out) progress.note("warning: " + note);
  for (Timings& timings : stored.current) {
    if (!tables_.empty() && timings.device.driver != tables_.begin()->second.device.driver) {
      throw InputError("{}: its data types come from different drivers; replay one at a time", options.table.string());
    }
    std::ranges::stable_sort(timings.attempts, {}, cell_of);
    for (std::size_t i = 0; i < timings.shapes.size(); ++i) shape_at_[timings.shapes[i].problem] = i;
    tables_[timings.dtype] = std::move(timings);
  }
  located(options.table.string(), [&] { keep_families(options.families); });
}

void Replay::keep_families(const std::vector<std::string>& names) {
  std::map<std::string, Family> all;
  for (const auto& [dtype, timings] : tables_) {
    for (const auto& [name, family] : timings.families) {
      Family& kept = all.try_emplace(name, family).first->second;
      if (!kept.has_code_of(family)) throw InputError("its data types have different revisions of {}", name);
      kept.dtypes.insert(dtype);
    }
  }
  for (const std::string& name : names) {
    if (!all.contains(name)) throw InputError("has no family '{}'", name);
  }
  for (const auto& [name, family] : all) {
    if (names.empty() || !family.is_tunable() || std::ranges::count(names, name) > 0) families_.push_back(family);
  }
}

std::vector<Shape> Replay::workload(const std::vector<Shape>& given) const {
  std::vector<Shape> shapes = given;
  for (const auto& [dtype, timings] : tables_) {
    if (given.empty()) shapes.insert(shapes.end(), timings.shapes.begin(), timings.shapes.end());
  }
  if (std::ranges::none_of(shapes, [&](const Shape& shape) { return shape_at_.contains(shape.problem); })) {
    throw InputError("{}: has none of these shapes in these data types", file_.string());
  }
  return shapes;
}

TimingMethod Replay::start(const MethodChoice& /*choice*/, const std::optional<TimingMethod>& /*stored*/) {
  progress_.note(fmt::format("Replaying the timings of {}", device().name));
  return tables_.begin()->second.method;
}

Intake Replay::begin(DataType dtype, const std::vector<Problem>& /*problems*/) {
  const std::vector<Config>& configs = tables_[dtype].configs;
  config_at_.clear();
  for (std::size_t i = 0; i < configs.size(); ++i) config_at_[{configs[i].family, configs[i].text}] = i;
  const auto has = [this](std::size_t config, const Problem& problem) { return !cell(config, problem).empty(); };
  return {.width = kSearch.replay_width, .listing = Listing{configs, has}};
}

std::span<const Attempt> Replay::cell(std::size_t config, const Problem& problem) const {
  const auto shape = shape_at_.find(problem);
  if (shape == shape_at_.end()) return {};
  return std::ranges::equal_range(tables_.at(problem.dtype).attempts, std::pair(shape->second, config), {}, cell_of);
}

/// All the times of the cell at once, since asking again could tell nothing new.
Measured Replay::time(const TimeRequest& request) {
  const Config& config = request.job.config;
  Outcome timed;
  Outcome failure{Status::ok, "in the table"};
  for (const Attempt& attempt : cell(config_at_.at({config.family, config.text}), request.job.problem)) {
    if (attempt.status == Status::ok) timed.samples_us.push_back(attempt.time_us);
    if (attempt.status != Status::ok && !disqualifies(failure.status)) failure.status = attempt.status;
  }
  return {{timed.samples_us.empty() || disqualifies(failure.status) ? failure : timed}};
}

}  // namespace gemmsmith
