#include "tuner/bench/tuned_clblast.hpp"

#include <algorithm>
#include <map>

#include "database/import/import.hpp"
#include "database/import/timing_file.hpp"
#include "database/reader.hpp"
#include "heuristics/fit/candidates.hpp"
#include "heuristics/timings/winners.hpp"

namespace gemmsmith {
namespace {

/// CLBlast's tuners time one kernel, under the parameter names that our family has too.
Config winner_of(const std::filesystem::path& file, const Family& clblast, const Device& device) {
  Database scratch;
  store_runs(scratch, read_timing_file(file, {}).runs);
  const std::vector<Timings> timings = read_timings(scratch).current;
  const auto winners = winners_on(timings.at(0).device.name, timings);
  if (winners.empty() || !winners.begin()->second.front().choice.config.family.starts_with("clblast_xgemm")) {
    throw InputError("{}: holds no result of CLBlast's GEMM tuners", file.string());
  }
  const Config& theirs = winners.begin()->second.front().choice.config;
  Scope given(theirs.parameters.begin(), theirs.parameters.end());
  given["direct"] = theirs.family.ends_with("_direct") ? 1 : 0;
  const Kernel kernel(clblast, clblast.complete(given), device, DataType::f32);
  if (const auto reason = kernel.unsupported_reason()) {
    throw InputError("{}: its winner cannot run here: {}", file.string(), *reason);
  }
  return kernel.config();
}

}  // namespace

TunedClblast tune_clblast(const ClblastTuning& how, TuningOptions options, const Device& device, const Catalog& catalog,
                          Progress& progress) {
  const Family& clblast = catalog.at(kClblast);
  // CLBlast cannot prepare B, so one timing serves both kinds of problem.
  std::vector<Problem> problems;
  for (const Shape& shape : options.shapes) problems.emplace_back(shape.problem).rhs_constant = false;
  options.shapes.clear();
  for (const Problem& problem : std::set(problems.begin(), problems.end())) {
    if (!family_unsupported_reason(clblast, device, problem.dtype)) options.shapes.push_back({problem});
  }
  options.database = how.database;
  options.families = {clblast.name};
  options.nearby_shapes = 0;
  options.peer_goal = {how.configs.value_or(device.is_cpu() ? 30 : 100)};
  for (const auto& file : how.tuner_files) options.peer_goal->first.push_back(winner_of(file, clblast, device));

  const std::atomic<bool> is_interrupted = false;
  const TuningResult swept = options.shapes.empty() ? TuningResult() : tune(options, catalog, progress, is_interrupted);
  std::map<Problem, Config> winners;
  std::set<std::size_t> compared;
  for (const Timings& timings : swept.timings) {
    const CandidateTable table(timings);
    for (const std::size_t shape : table.timed_shapes()) {
      compared.insert(table.timed_on(shape));
      // The parameters that it ships may be a tuner's result too.
      if (table.baseline[shape].is_timed() && table.baseline[shape].ranked_us < table.best_us[shape]) continue;
      winners[table.shapes[shape].problem] = table.winner(shape)->choice.config;
    }
  }
  TunedClblast tuned{{}, compared.empty() ? 0 : *compared.begin()};
  const Config stock = catalog.stock_families().at(kClblast)->configure({});
  for (const Problem& problem : problems) tuned.winners.push_back(winners.contains(problem) ? winners[problem] : stock);
  return tuned;
}

}  // namespace gemmsmith
