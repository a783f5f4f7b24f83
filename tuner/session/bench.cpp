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

struct Rival {
  std::string version;
  std::vector<Config> configs;  ///< by shape
};

Rival line_up(const std::string& peer, const BenchOptions& options, const Inventory& inventory,
              std::size_t device_index, WorkerClient& worker, const Catalog& catalog, Progress& progress) {
  const Device& device = inventory.devices[device_index];
  const std::size_t shapes = options.shapes.size();
  if (peer == kStockClblast) return {inventory.clblast_version, std::vector(shapes, catalog.baseline())};
  if (peer == kBestMeasured) return {"of " + options.database.string(), best_measured(options, device)};
  if (peer != kTunedClblast) return {worker.peer_version(peer), std::vector(shapes, Config{"", {}, peer})};
  const TuningOptions tuning{.shapes = options.shapes,
                             .database = {},
                             .worker = options.worker,
                             .device = std::to_string(device_index),
                             .timeout = options.timeout};
  const auto [winners, rivals] = tune_clblast(options.clblast, tuning, device, catalog, progress);
  return {fmt::format("{} (the best of {} configurations)", inventory.clblast_version, rivals), winners};
}

}  // namespace

std::vector<double> BenchResult::speedups_over(const std::string& peer) const {
  std::vector<double> speedups;
  for (const BenchRow& row : rows) {
    const Outcome& ours = row.outcomes.at(kOurName);
    const Outcome& theirs = row.outcomes.at(peer);
    if (ours.status == Status::ok && theirs.status == Status::ok) speedups.push_back(theirs.time_us() / ours.time_us());
  }
  return speedups;
}

BenchResult bench(const Model& model, const BenchOptions& options, const Catalog& catalog, Progress& progress) {
  for (const std::string& peer : options.peers) {
    if (std::ranges::count(kPeers, peer) == 0) {
      throw InputError("unknown peer '{}'; there are {}", peer, fmt::join(kPeers, ", "));
    }
  }
  const Inventory inventory = take_inventory(options.worker);
  WorkerSetup setup{options.worker, bench_device(inventory.devices, options.device, model), {}, options.timeout};
  for (const auto& entry : catalog.all()) setup.families.push_back(entry.second);
  BenchResult result{inventory.devices[setup.device_index], {}, {}};

  const Dispatcher dispatcher(model, result.device.name);
  std::vector<Config> choices;
  std::set<std::string> notes;
  for (const Shape& shape : options.shapes) {
    const Answer answer = dispatcher.require(shape.problem);
    choices.push_back(answer.choice->config);
    notes.merge(caveats(model, result.device, answer, catalog.at(answer.choice->config.family)));
  }
  for (const std::string& note : notes) progress.note("warning: " + note);

  std::optional<Budget> shapes_done;
  WorkerClient worker(setup, [&] {
    if (!shapes_done) return;
    progress.show({shapes_done->share_spent(), shapes_done->time_left(),
                   fmt::format("timing shape {} of {}", result.rows.size() + 1, options.shapes.size())});
  });
  // The sweep comes last, so that a missing library shows before it.
  std::vector<std::string> peers = options.peers;
  std::ranges::stable_partition(peers, [](const std::string& peer) { return peer != kTunedClblast; });
  std::map<std::string, std::vector<Config>> rivals;  // by peer and shape
  for (const std::string& peer : peers) {
    Rival rival = line_up(peer, options, inventory, setup.device_index, worker, catalog, progress);
    result.versions[peer] = rival.version;
    rivals[peer] = std::move(rival.configs);
  }

  shapes_done.emplace(std::nullopt, options.shapes.size());
  for (std::size_t i = 0; i < choices.size(); ++i) {
    std::vector<Config> configs{choices[i]};
    for (const auto& rival : rivals) configs.push_back(rival.second[i]);
    const std::vector<Outcome> outcomes = worker.measure(configs, options.shapes[i].problem, kBenchSampling);
    BenchRow& row =
        result.rows.emplace_back(BenchRow{options.shapes[i], choices[i].text, {{kOurName, outcomes.front()}}});
    auto outcome = outcomes.begin();
    for (const auto& [peer, by_shape] : rivals) {
      row.outcomes[peer] = *++outcome;
      if (peer == kTunedClblast || peer == kBestMeasured) row.peer_configs[peer] = by_shape[i].text;
    }
    shapes_done->count_measurement();
  }
  return result;
}

}  // namespace gemmsmith
