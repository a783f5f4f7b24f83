#include "tuner/measure/program_client.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "database/import/imported_run.hpp"
#include "support/json_field.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

bool is_answer(std::string_view line) {
  const auto has = [&](std::string_view key) { return line.find(key) != std::string_view::npos; };
  return has("{") && (has("\"time_us\"") || has("\"times_us\"") || has("\"status\""));
}

/// Throws an InputError.
Outcome read_answer(const JsonField& answer) {
  Outcome outcome;
  if (const auto status = answer.find("status")) outcome.status = parse_status(status->string());
  if (const auto detail = answer.find("detail")) {
    outcome.detail = detail->json().is_string() ? detail->string() : json_text(detail->json());
  }
  if (outcome.status != Status::ok) return outcome;
  for (const JsonField& time : answer.find("times_us") ? answer["times_us"].items() : std::vector{answer["time_us"]}) {
    if (!is_time(time.number())) time.fail("expected a time above 0");
    outcome.samples_us.push_back(time.number());
  }
  if (outcome.samples_us.empty()) answer["times_us"].fail("is empty");
  return outcome;
}

}  // namespace

Device ProgramOptions::device(const Device& usual) const {
  Device described = undescribed_device(device_name.empty() ? usual.name : std::string(trimmed(device_name)));
  described.type = "other";
  described.compute_units = compute_units > 0 ? compute_units : std::max<std::int64_t>(usual.compute_units, 1);
  return described;
}

ProgramClient::ProgramClient(std::string command, Seconds timeout, Heartbeat heartbeat, Progress& progress)
    : command_(std::move(command)), timeout_(timeout), heartbeat_(std::move(heartbeat)), progress_(progress) {}

ProgramClient::~ProgramClient() {
  if (process_) process_->close_input(Seconds(2));
}

Outcome ProgramClient::time(const Config& config, const Problem& problem) {
  const Outcome first = attempt(config, problem);
  return first.status == Status::crashed ? attempt(config, problem) : first;
}

std::vector<Outcome> ProgramClient::side_by_side(const std::vector<Config>& configs, const Problem& problem,
                                                 int rounds) {
  std::vector<Outcome> outcomes(configs.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < configs.size(); ++turn) {
      const std::size_t place = round % 2 == 0 ? turn : configs.size() - 1 - turn;
      if (outcomes[place].status != Status::ok) continue;
      const Outcome outcome = time(configs[place], problem);
      outcomes[place].samples_us.push_back(outcome.time_us());
      if (outcome.status != Status::ok) outcomes[place] = outcome;
    }
  }
  return outcomes;
}

Outcome ProgramClient::attempt(const Config& config, const Problem& problem) {
  Json request = config;
  request.update(Json(problem));
  last_chatter_.clear();
  const auto ended = [&](Status status, const std::string& cause) {
    process_.reset();
    return Outcome{status,
                   last_chatter_.empty() ? cause : fmt::format("{}; its last line was: {}", cause, last_chatter_)};
  };
  try {
    Outcome outcome = exchange(std::move(request));
    if (ends_worker(outcome.status)) process_.reset();
    return outcome;
  } catch (const ProcessTimeout&) {
    return ended(Status::timeout,
                 fmt::format("no answer within the --timeout of {:g} s{}", timeout_.count(),
                             start_up_ ? "" : " (does the program flush its output after each line?)"));
  } catch (const ProcessFailure& error) {
    return ended(Status::crashed, error.what());
  } catch (const InputError& error) {
    return ended(Status::crashed, fmt::format("the answer makes no sense: {}", error.what()));
  } catch (...) {
    process_.reset();  // its answer would be taken for the next request's
    throw;
  }
}

Outcome ProgramClient::exchange(Json request) {
  const bool is_new = !process_;
  if (is_new) process_.emplace(std::vector<std::string>{"sh", "-c", command_}, "the measuring program");
  if (!is_new && is_answer(process_->take_unread()) && !std::exchange(has_warned_, true)) {
    progress_.note("warning: the measuring program answered a request more than once; only its first answer counts");
  }
  // A new process may have a library to load first.
  const Seconds allowed = is_new ? timeout_ + 2 * start_up_.value_or(2 * timeout_) : timeout_;
  const auto start = Clock::now();
  request["id"] = ++last_id_;
  for (std::string unsent = json_text(request) + '\n';; unsent.clear()) {
    const Seconds left = allowed - (Clock::now() - start);
    if (left < Seconds(0)) throw ProcessTimeout("only chatter");
    const std::string line = process_->exchange(unsent, left, heartbeat_);
    last_chatter_ = line.substr(0, 200);
    if (!is_answer(line)) continue;
    const Json answer = parse_json(line.substr(line.find('{')));  // chatter may lack its line break
    if (answer.contains("id") && answer["id"] != last_id_) continue;
    Outcome outcome = read_answer(JsonField(answer));
    if (is_new) start_up_ = std::max<Seconds>(start_up_.value_or(Seconds(0)), Clock::now() - start);
    return outcome;
  }
}

}  // namespace gemmsmith
