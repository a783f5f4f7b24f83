#include "tuner/bench/bench.hpp"

#include <algorithm>
#include <numeric>

#include "acl/mlgo_model.hpp"
#include "database/reader.hpp"
#include "heuristics/selector/model_file.hpp"
#include "heuristics/timings/winners.hpp"
#include "tuner/bench/choices.hpp"

namespace gemmsmith {
namespace {

/// For each shape.
std::vector<Config> best_measured(const BenchOptions& options, const Device& device) {
  if (options.database.empty()) throw InputError("the peer {} needs --db", kBestMeasured);
  Database database(options.database, Database::Access::read);
  const std::vector<Timings> all = read_timings(database).current;
  const std::map<Problem, std::vector<Winner>> winners = winners_on(stored_name(device, all), all);
  std::vector<Config> configs;
  for (const Shape& shape : options.shapes) {
    const Problem& p = shape.problem;
    if (!winners.contains(p)) {
      throw InputError("{}: has no timing of {} in {} on {}", options.database.string(), p.text(), name_of(p.dtype),
                       device.name);
    }
    configs.push_back(winners.at(p).front().choice.config);
  }
  return configs;
}

/// A shape's data types run one after another, so that drift does not favour one of them.
std::vector<std::size_t> timing_order(const std::vector<Shape>& shapes) {
  std::vector<std::size_t> order(shapes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return shapes[i].problem.text(); });
  return order;
}

struct Peer {
  std::string version;
  std::vector<Config> configs;  ///< by shape
};

Peer prepare_peer(const std::string& peer, const BenchOptions& options, DeviceAccess& access, const Catalog& catalog,
                  Progress& progress) {
  const Device& device = access.inventory().devices[access.index()];
  const std::size_t shapes = options.shapes.size();
  if (peer == kBestMeasured) return {"of " + options.database.string(), best_measured(options, device)};
  if (peer.starts_with(kModelPeer)) {
    const std::string file = peer.substr(kModelPeer.size());
    const Model other = read_model_or_mlgo(file);
    for (const std::string& note : other.warnings) progress.note(fmt::format("warning: {}: {}", file, note));
    return {"", located(file, [&] { return choices_of(other, options.shapes, device, catalog, progress); })};
  }
  const std::string library = peer == kTunedClblast ? kClblast : peer;
  if (!access.inventory().backends.contains(library)) {
    throw Failure("this worker was built without {}; choose other peers with --against", library);
  }
  const std::string version = access.worker().backend_version(library);
  if (peer == library) return {version, std::vector(shapes, catalog.stock_families().at(library)->configure({}))};
  const TuningOptions tuning{.shapes = options.shapes,
                             .database = {},
                             .worker = options.worker,
                             .device = std::to_string(access.index()),
                             .method = {options.method.clock, options.method.cache},
                             .timeout = options.timeout};
  const auto [winners, compared] = tune_clblast(options.clblast, tuning, device, catalog, progress);
  return {fmt::format("{} (the best of {} configurations)", version, compared), winners};
}

}  // namespace

std::vector<std::string> peer_names() {
  const auto stock = Catalog::builtin().stock_families();
  std::vector<std::string> names;
  for (const auto& [library, family] : stock) {
    names.insert(family->is_usual_baseline ? names.begin() : names.end(), library);
  }
  names.insert(names.end(), {kTunedClblast, kBestMeasured});
  return names;
}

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
    if (std::ranges::count(peer_names(), peer) == 0 && (!peer.starts_with(kModelPeer) || peer == kModelPeer)) {
      throw InputError("unknown peer '{}'; there are {}, model:FILE and none", peer, fmt::join(peer_names(), ", "));
    }
  }
  ShapeProgress timing(progress, "timing");
  const auto opened = device_for(model, {options.worker, options.device, options.timeout}, catalog, timing.heartbeat());
  DeviceAccess& access = *opened;
  WorkerClient& worker = access.worker();
  BenchResult result{access.inventory().devices[access.index()], {}, {}};

  std::vector<std::vector<Config>> configs;  // by shape, with ours first
  for (const Config& config : choices_of(model, options.shapes, result.device, catalog, progress)) {
    configs.push_back({config});
  }

  // The search for CLBlast's parameters comes last, so that a missing library shows before it.
  std::vector<std::string> peers = options.peers;
  std::ranges::stable_partition(peers, [](const std::string& peer) { return peer != kTunedClblast; });
  for (const std::string& peer : peers) {
    const Peer prepared = prepare_peer(peer, options, access, catalog, progress);
    result.versions[peer] = prepared.version;
    for (std::size_t i = 0; i < configs.size(); ++i) configs[i].push_back(prepared.configs[i]);
  }
  access.claim(progress);  // only now, since the search for CLBlast's parameters claims the device itself
  build_ahead(configs, options.shapes, access, catalog);

  result.method = worker.usable_method(options.method, progress);
  Sampling sampling = kBenchSampling;
  sampling.method = result.method;
  timing.start(options.shapes.size());
  result.rows.resize(options.shapes.size());
  for (const std::size_t i : timing_order(options.shapes)) {
    const std::vector<Outcome> outcomes = worker.measure(configs[i], options.shapes[i].problem, sampling);
    BenchRow& row = result.rows[i] = {options.shapes[i], configs[i].front().text, {{kOurName, outcomes.front()}}};
    for (std::size_t place = 1; place <= peers.size(); ++place) {
      const std::string& peer = peers[place - 1];
      row.outcomes[peer] = outcomes[place];
      const bool is_stock = catalog.stock_families().contains(peer);
      const std::string& chosen = is_stock ? outcomes[place].own_choice : configs[i][place].text;
      if (!chosen.empty()) row.peer_configs[peer] = chosen;
    }
    timing.count_shape();
  }
  return result;
}

}  // namespace gemmsmith
