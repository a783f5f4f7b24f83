#include "tuner/session/bench.hpp"

#include <algorithm>

#include "database/reader.hpp"
#include "heuristics/dispatch.hpp"
#include "heuristics/table.hpp"
#include "tuner/session/budget.hpp"
#include "tuner/session/device_choice.hpp"

namespace gemmsmith {
namespace {

constexpr Sampling kBenchSampling{.rounds = 7, .round_us = 20'000};

std::size_t bench_device(const std::vector<Device>& devices, const std::string& wanted, const Model& model) {
  const std::vector<std::string> tuned = model.device_names();
  const auto is_tuned = [&](const Device& device) { return std::count(tuned.begin(), tuned.end(), device.name) != 0; };
  const std::size_t usual = choose_device(devices, wanted);
  const auto first_tuned = std::find_if(devices.begin(), devices.end(), is_tuned);
  if (!wanted.empty() || is_tuned(devices[usual]) || first_tuned == devices.end()) return usual;
  return to_size(first_tuned - devices.begin());
}

/// Says where what is about to run differs from what was tuned.
std::set<std::string> caveats(const Model& model, const Device& device, const Answer& answer, const Family& family) {
  if (answer.selector == nullptr) {
    return {fmt::format("the model was not tuned on {}, so its generic choice runs", device.name)};
  }
  std::set<std::string> notes;
  if (const Device& tuned = answer.selector->device; tuned.name != device.name) {
    notes.insert(fmt::format("the model was tuned on {}, and this is {}", tuned.name, device.name));
  } else if (tuned.driver != device.driver) {
    notes.insert(fmt::format("the model was tuned with driver {}, and this is {}", tuned.driver, device.driver));
  }
  for (const FamilyOutline& tuned : model.families) {
    const auto is_current = [&](const std::string& revision) { return revision.ends_with(family.revision); };
    if (tuned.name != family.name || tuned.revisions.empty()) continue;
    if (std::none_of(tuned.revisions.begin(), tuned.revisions.end(), is_current)) {
      notes.insert(fmt::format("the kernels of {} have changed since the model was tuned", family.name));
    }
  }
  return notes;
}

/// For each shape.
std::vector<Config> best_measured(const BenchOptions& options, const Device& device) {
  if (options.database.empty()) throw InputError("the peer {} needs --db", kBestMeasured);
  Database database(options.database, Database::Access::read);
  const std::map<Problem, Winner> winners = winners_on(device.name, read_timings(database).current);
  std::vector<Config> configs;
  for (const Shape& shape : options.shapes) {
    const Problem& p = shape.problem;
    if (!winners.contains(p)) {
      throw InputError("{}: has no timing of {} in {} on {}", options.database.string(), p.text(), name_of(p.dtype),
                       device.name);
    }
    configs.push_back(winners.at(p).choice.config);
  }
  return configs;
}

}  // namespace

std::optional<double> BenchResult::speedup_over(const std::string& peer) const {
  std::vector<double> speedups;
  for (const BenchRow& row : rows) {
    const Outcome& ours = row.outcomes.at(kOurName);
    const Outcome& theirs = row.outcomes.at(peer);
    if (ours.status == Status::ok && theirs.status == Status::ok) speedups.push_back(theirs.time_us() / ours.time_us());
  }
  return speedups.empty() ? std::nullopt : std::optional(geometric_mean(speedups));
}

BenchResult bench(const Model& model, const BenchOptions& options, const Catalog& catalog, Progress& progress) {
  for (const std::string& peer : options.peers) {
    if (peer != "clblast" && peer != kBestMeasured) {
      throw InputError("unknown peer '{}'; there are clblast and {}", peer, kBestMeasured);
    }
  }
  const Inventory inventory = take_inventory(options.worker);
  WorkerSetup setup{options.worker, bench_device(inventory.devices, options.device, model), {}, options.timeout};
  for (const auto& entry : catalog.all()) setup.families.push_back(entry.second);
  BenchResult result{inventory.devices[setup.device_index], {}, {}};
  std::map<std::string, std::vector<Config>> rivals;  // by peer and shape
  for (const std::string& peer : options.peers) {
    const bool is_stock = peer != kBestMeasured;
    result.versions[peer] = is_stock ? inventory.clblast_version : "of " + options.database.string();
    rivals[peer] = is_stock ? std::vector(options.shapes.size(), catalog.at(std::string(kBaselineFamily)).configure({}))
                            : best_measured(options, result.device);
  }

  const Dispatcher dispatcher(model, result.device.name);
  std::vector<Config> choices;
  std::set<std::string> notes;
  for (const Shape& shape : options.shapes) {
    const Answer answer = dispatcher.require(shape.problem);
    choices.push_back(answer.choice->config);
    notes.merge(caveats(model, result.device, answer, catalog.at(answer.choice->config.family)));
  }
  for (const std::string& note : notes) progress.note("warning: " + note);

  Budget shapes_done(std::nullopt, options.shapes.size());
  WorkerClient worker(setup, [&] {
    progress.show({shapes_done.share_spent(), shapes_done.time_left(),
                   fmt::format("timing shape {} of {}", result.rows.size() + 1, options.shapes.size())});
  });
  for (std::size_t i = 0; i < choices.size(); ++i) {
    std::vector<Config> configs{choices[i]};
    for (const auto& rival : rivals) configs.push_back(rival.second[i]);
    const std::vector<Outcome> outcomes = worker.measure(configs, options.shapes[i].problem, kBenchSampling);
    BenchRow& row =
        result.rows.emplace_back(BenchRow{options.shapes[i], choices[i].text, {{kOurName, outcomes.front()}}});
    auto outcome = outcomes.begin();
    for (const auto& rival : rivals) row.outcomes[rival.first] = *++outcome;
    shapes_done.count_measurement();
  }
  return result;
}

}  // namespace gemmsmith
