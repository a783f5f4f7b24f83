#include "tuner/session/worker_client.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace gemmsmith {
namespace {

/// For starting a driver and for making a problem's data, which say nothing about a candidate.
constexpr Seconds kPreparationTimeout{120};

/// Sends a request, and hands the reply to `read`.
template <typename Read>
auto ask(Process& process, const Json& request, Seconds timeout, const Heartbeat& heartbeat, Read read) {
  const std::string line = process.exchange(json_text(request), timeout, heartbeat);
  try {
    const Json reply = parse_json(line);
    if (reply.contains("error")) throw Error("the worker reports: {}", reply.at("error").get<std::string>());
    return read(reply);
  } catch (const InputError&) {
  } catch (const Json::exception&) {
  }
  throw ProcessFailure("the worker's reply makes no sense: {:.200}", line);
}

bool is_plausible(const Outcome& outcome, bool is_timed) {
  const auto is_time = [](double sample) { return std::isfinite(sample) && sample > 0; };
  const auto& samples = outcome.samples_us;
  return !is_timed || outcome.status != Status::ok ||
         (!samples.empty() && std::all_of(samples.begin(), samples.end(), is_time));
}

}  // namespace

Command local_worker() {
  return {std::filesystem::read_symlink("/proc/self/exe").replace_filename("gemmsmith-worker").string()};
}

Inventory take_inventory(const Command& worker) {
  Process process(worker);
  return ask(process, {{"op", "devices"}}, kPreparationTimeout, {}, [](const Json& reply) {
    if (reply.at("protocol") != kProtocolVersion) throw Error("the worker is from another version of gemmsmith");
    return Inventory{reply.at("devices").get<std::vector<Device>>(), reply.at("clblast")};
  });
}

void WorkerClient::start() {
  if (process_) return;
  Json request = {{"op", "open"}, {"device", setup_.device_index}, {"families", Json::array()}};
  for (const Family& family : setup_.families) request["families"].push_back(family.files);
  auto process = std::make_unique<Process>(setup_.command);
  device_ = ask(*process, request, kPreparationTimeout, heartbeat_,
                [](const Json& reply) { return reply.at("device").get<Device>(); });
  process_ = std::move(process);
  loaded_.reset();
}

const Device& WorkerClient::device() {
  start();
  return device_;
}

std::string WorkerClient::peer_version(const std::string& name) {
  start();
  return ask(*process_, {{"op", "peer"}, {"name", name}}, kPreparationTimeout, heartbeat_,
             [](const Json& reply) { return reply.at("version").get<std::string>(); });
}

/// CLBlast builds all of its kernels at once, which takes many times as long as one of ours.
Seconds WorkerClient::timeout_for(const Config& config) const {
  const auto is_library = [&](const Family& family) { return family.name == config.family && !family.library.empty(); };
  const bool is_slow = std::any_of(setup_.families.begin(), setup_.families.end(), is_library);
  return is_slow ? setup_.timeout + Seconds(60) : setup_.timeout;
}

std::vector<Outcome> WorkerClient::outcomes_of(const Json& request, std::size_t count, Seconds timeout,
                                               bool may_retry) {
  start();  // a worker that cannot start is no candidate's fault, so that throws
  // Only a worker that answered well is put back. After a wrong result, its memory may be damaged.
  std::unique_ptr<Process> process = std::move(process_);
  try {
    auto outcomes = ask(*process, request, timeout, heartbeat_, [&](const Json& reply) {
      auto read = reply.at("outcomes").get<std::vector<Outcome>>();
      const auto is_good = [&](const Outcome& outcome) { return is_plausible(outcome, request.at("op") == "measure"); };
      if (read.size() != count || !std::all_of(read.begin(), read.end(), is_good)) throw InputError("implausible");
      return read;
    });
    const auto is_harmful = [](const Outcome& o) {
      return o.status == Status::wrong_result || o.status == Status::launch_failed;
    };
    if (std::none_of(outcomes.begin(), outcomes.end(), is_harmful)) process_ = std::move(process);
    return outcomes;
  } catch (const ProcessTimeout& error) {
    return std::vector(count, Outcome{Status::timeout, error.what()});
  } catch (const ProcessKilled& error) {
    return may_retry ? outcomes_of(request, count, timeout, false)
                     : std::vector(count, Outcome{Status::crashed, error.what()});
  } catch (const ProcessFailure& error) {
    return std::vector(count, Outcome{Status::crashed, error.what()});
  }
}

Outcome WorkerClient::compile(const Config& config, const Problem& problem) {
  return outcomes_of({{"op", "compile"}, {"config", config}, {"problem", problem}}, 1, timeout_for(config)).front();
}

Outcome WorkerClient::load(const Problem& problem) {
  start();
  if (loaded_ == problem) return {};
  const Outcome outcome = outcomes_of({{"op", "load"}, {"problem", problem}}, 1, kPreparationTimeout).front();
  if (outcome.status != Status::ok) return {Status::unsupported, outcome.detail};
  loaded_ = problem;
  return {};
}

std::vector<Outcome> WorkerClient::measure(const std::vector<Config>& configs, const Problem& problem,
                                           const Sampling& sampling) {
  std::vector<Outcome> outcomes(configs.size(), load(problem));
  if (outcomes.front().status != Status::ok) return outcomes;
  Seconds timeout{0};
  for (const Config& config : configs) timeout += timeout_for(config);
  const Json request = {
      {"op", "measure"},
      {"configs", configs},
      {"problem", problem},
      {"sampling", {{"rounds", sampling.rounds}, {"round_us", sampling.round_us}, {"cutoff_us", sampling.cutoff_us}}}};
  outcomes = outcomes_of(request, configs.size(), timeout);
  const Status status = outcomes.front().status;
  if (configs.size() > 1 && (status == Status::crashed || status == Status::timeout)) {
    // Only one of them may be to blame.
    for (std::size_t i = 0; i < configs.size(); ++i) outcomes[i] = measure({configs[i]}, problem, sampling).front();
  }
  return outcomes;
}

}  // namespace gemmsmith
