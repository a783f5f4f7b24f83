#include "tuner/session/bench.hpp"

#include <algorithm>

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
  if (answer.match != Match::device) {
    return {fmt::format("the model was not tuned on {}, so its generic choice runs", device.name)};
  }
  std::set<std::string> notes;
  for (const Selector& selector : model.selectors) {
    if (selector.device.name != device.name || selector.device.driver == device.driver) continue;
    notes.insert(
        fmt::format("the model was tuned with driver {}, and this is {}", selector.device.driver, device.driver));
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
    if (peer != "clblast") throw InputError("unknown peer '{}'; there is clblast", peer);
  }
  const Inventory inventory = take_inventory(options.worker);
  WorkerSetup setup{options.worker, bench_device(inventory.devices, options.device, model), {}, options.timeout};
  for (const auto& entry : catalog.all()) setup.families.push_back(entry.second);
  BenchResult result{inventory.devices[setup.device_index], {}, {}};
  for (const std::string& peer : options.peers) result.versions[peer] = inventory.clblast_version;

  std::vector<Config> choices;
  std::set<std::string> notes;
  for (const Shape& shape : options.shapes) {
    const Answer answer = model.require(result.device.name, shape.problem);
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
    if (!options.peers.empty()) configs.push_back(catalog.at(std::string(kBaselineFamily)).configure({}));
    const std::vector<Outcome> outcomes = worker.measure(configs, options.shapes[i].problem, kBenchSampling);
    BenchRow& row =
        result.rows.emplace_back(BenchRow{options.shapes[i], choices[i].text, {{kOurName, outcomes.front()}}});
    for (const std::string& peer : options.peers) row.outcomes[peer] = outcomes.back();
    shapes_done.count_measurement();
  }
  return result;
}

}  // namespace gemmsmith
