#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "cli/workload_flags.hpp"
#include "core/variables.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "heuristics/timings/winners.hpp"
#include "support/text.hpp"
#include "tuner/transport/device_choice.hpp"
#include "tuner/transport/worker_link.hpp"

namespace gemmsmith::cli {
namespace {

struct QueryFlags {
  std::filesystem::path model, database;
  WorkloadFlags workload;
  std::string device;
  std::size_t top = 1;
  bool explain = false;
  bool json = false;
};

struct Reply {
  Problem problem;
  std::string device;
  KernelChoice choice;
  Match match;
  std::vector<std::string> explanation;
  Json details = Json::object();
};

Device local_device(const std::string& index) {
  const std::vector<Device> devices = take_inventory(local_worker()).devices;
  if (devices.empty()) throw InputError("this machine has no OpenCL device; give --device with a device's whole name");
  return devices[choose_device(devices, index)];
}

/// Only an index needs OpenCL. Any name that is not part of exactly one known name is taken whole, as the header takes
/// it.
Device asked_device(const std::string& wanted, const std::vector<std::string>& known) {
  const std::string name = without_versions(trimmed(wanted, " "));
  if (std::ranges::count(known, name) > 0) return {.name = name};
  std::vector<std::string> longer;
  std::ranges::copy_if(known, std::back_inserter(longer),
                       [&](const std::string& each) { return has_words(each, wanted); });
  if (as_device_index(wanted) && (wanted.size() < 3 || longer.empty())) return local_device(wanted);
  if (longer.size() == 1) {
    warn(fmt::format("'{}' is taken for '{}'. A header needs the whole name", name, longer.front()));
    return {.name = longer.front()};
  }
  if (!longer.empty()) {
    warn(fmt::format("'{}' is part of {}, and is taken for none of them", name, quoted_list(longer)));
  }
  if (!wanted.empty()) return {.name = name};
  if (known.size() == 1) return {.name = known.front()};
  throw InputError("there are several devices; give --device with one of:\n  {}", fmt::join(known, "\n  "));
}

/// One line for each of the leaf's contenders, the fastest first, with the terms that make most of its time.
void explain_predictions(const Tree& tree, Reply& reply) {
  constexpr std::size_t kTermsShown = 3;
  const Scope scope = problem_scope(reply.problem);
  const Leaf& leaf = tree.leaf_for(scope);
  if (!leaf.predicts()) return;
  const CountedProblem counted(reply.problem);
  for (const std::size_t place : tree.by_predicted_time(leaf.contenders, reply.problem)) {
    const KernelChoice& choice = tree.choices[place];
    if (!choice.guard.holds(scope)) continue;
    const CostFormula& formula = choice.cost.value();
    const std::array counts = formula.work.terms(counted);
    std::multimap<double, std::string, std::greater<>> terms;
    for (std::size_t i = 0; i < kTermCount; ++i) {
      const double term_us =
          static_cast<double>(formula.weights[i]) * static_cast<double>(counts[i]) / kFemtosecondsInUs;
      if (term_us > 0) terms.emplace(term_us, work_in_symbols().terms[i].name);
    }
    const double time_us = static_cast<double>(formula.time(counted)) / kFemtosecondsInUs;
    Json json = {{"config", choice.config.text}, {"time_us", time_us}, {"terms_us", Json::object()}};
    std::vector<std::string> largest;
    for (const auto& [term_us, name] : terms) {
      json["terms_us"][name] = term_us;
      if (largest.size() < kTermsShown) largest.push_back(fmt::format("{} {:.1f}", name, term_us));
    }
    reply.details["predicted"].push_back(json);
    reply.explanation.push_back(
        fmt::format("predicted {:.1f} us ({}): {}", time_us, fmt::join(largest, ", "), choice.config.text));
  }
}

void explain(const Answer& answer, Reply& reply) {
  if (answer.selector != nullptr && !answer.selector->evidence.origin.empty()) {
    reply.explanation.push_back("origin: " + answer.selector->evidence.origin);
  }
  if (answer.selector == nullptr) reply.explanation.emplace_back("no tree for this device");
  reply.details["path"] = Json::array();
  for (const auto& [test, held, is_guard] : answer.path) {
    reply.details["path"].push_back({{"test", test.text()}, {"holds", held}, {"guard", is_guard}});
    const char* meaning = !is_guard ? ""
                          : held    ? " (the leaf's choice is legal)"
                                    : " (the leaf's choice is illegal, so its next)";
    reply.explanation.push_back(fmt::format("{}: {}{}", test.text(), held ? "yes" : "no", meaning));
  }
  if (answer.path.empty() && answer.selector != nullptr) reply.explanation.emplace_back("the tree is one leaf");
  if (answer.selector != nullptr) explain_predictions(answer.selector->tree, reply);
}

std::vector<Reply> ask_model(const QueryFlags& flags) {
  const Model model = model_or_included(flags.model);
  const bool is_for_this_machine = flags.model.empty() && flags.device.empty();
  const Device asked = is_for_this_machine ? local_device("") : asked_device(flags.device, model.device_names());
  const std::string device = model.tuned_name(asked);
  const bool is_present = !asked.driver.empty();  // and else only its name is known
  const Dispatcher dispatcher(model, device, is_present ? std::optional(asked) : std::nullopt);
  std::vector<Reply> replies;
  std::set<std::string> caveats;
  for (const Problem& problem : flags.workload.listed()) {
    const Answer answer = dispatcher.select(problem);
    for (const std::string& caveat : dispatcher.caveats(problem)) caveats.insert(caveat);
    Reply& reply = replies.emplace_back(
        Reply{problem, device, answer.choice != nullptr ? *answer.choice : KernelChoice(), answer.match, {}});
    if (answer.selector != nullptr) reply.details["tuned_on"] = answer.tuned_on();
    if (flags.explain) explain(answer, reply);
  }
  for (const std::string& caveat : caveats) warn(caveat);
  return replies;
}

std::vector<Reply> ask_database(const QueryFlags& flags) {
  const std::vector<Timings> all = current_timings(flags.database);
  const std::set<std::string> names = device_names(all);
  if (names.empty()) throw InputError("{}: holds no measurements", flags.database.string());
  const std::string device = stored_name(asked_device(flags.device, {names.begin(), names.end()}), all);
  if (!names.contains(device)) {
    throw InputError("unknown device '{}'; the database has:\n  {}", device, fmt::join(names, "\n  "));
  }

  const std::map<Problem, std::vector<Winner>> winners = winners_on(device, all, flags.top);
  std::vector<Reply> replies;
  for (const Problem& problem : flags.workload.listed()) {
    if (!winners.contains(problem)) {
      throw InputError(
          "{}: has no timing of {} in {}. --db answers only for what was measured, and --model for any shape",
          flags.database.string(), problem.text(), name_of(problem.dtype));
    }
    std::size_t rank = 0;
    for (const auto& [choice, time_us, compared] : winners.at(problem)) {
      const std::string place = ++rank == 1 ? "the fastest" : fmt::format("number {}", rank);
      const std::string explanation = fmt::format("{:.1f} us, {} of {} measured", time_us, place, compared);
      replies.push_back(
          {problem, device, choice, Match::device, {explanation}, {{"time_us", time_us}, {"rank", rank}}});
    }
  }
  return replies;
}

Json reply_to_json(const Reply& reply) {
  Json json = reply.problem;
  json["device"] = reply.device;
  json.update(Json(reply.choice.config));
  json["work_group"] = reply.choice.work_group;
  json["match"] = name_of(reply.match);
  json.update(reply.details);
  return json;
}

void print_ranking(const std::vector<Reply>& replies) {
  std::vector<Row> rows{{"shape", "dtype", "rank", "us", "of the first", "config"}};
  double first_us = 0;
  for (const Reply& reply : replies) {
    const double time_us = reply.details["time_us"];
    if (reply.details["rank"] == 1) first_us = time_us;
    rows.push_back({reply.problem.text(), std::string(name_of(reply.problem.dtype)), json_text(reply.details["rank"]),
                    fmt::format("{:.1f}", time_us), fmt::format("{:.2f}x", time_us / first_us),
                    reply.choice.config.text});
  }
  print_table(rows, "<<>>><");
}

void query_command(const QueryFlags& flags) {
  flags.workload.require_one_source("query");
  const std::vector<Reply> replies = flags.database.empty() ? ask_model(flags) : ask_database(flags);
  if (flags.top > 1 && !flags.json) return print_ranking(replies);
  Json list = Json::array();
  std::vector<Row> rows{{"shape", "dtype", "match", "config"}};
  for (const Reply& reply : replies) {
    list.push_back(reply_to_json(reply));
    rows.push_back({reply.problem.text(), std::string(name_of(reply.problem.dtype)), std::string(name_of(reply.match)),
                    reply.choice.config.text});
    if (!flags.explain) continue;
    for (const std::string& line : reply.explanation) rows.push_back({"", "", "", "  " + line});
  }
  flags.json ? print_json(list) : print_table(rows, "<<<<");
}

}  // namespace

void add_query(CLI::App& app) {
  auto [command, flags] = add_command(app, "query", "Print the configuration for a shape",
                                      "--model model.json --shape 128x768x768 --explain", query_command);
  CLI::Option* model = add_optional_model(command, flags.model);
  CLI::Option* database =
      command.add_option("--db", flags.database, "Answer with the best that was measured for exactly this problem")
          ->check(not_empty())
          ->excludes(model)
          ->type_name("F");
  command.add_option("--top", flags.top, "List the N fastest, and not only the first")
      ->check(at_least_one())
      ->needs(database)
      ->type_name("N");
  flags.workload.add_shape_to(command);
  flags.workload.add_to(command);
  add_device_option(command, flags.device, "the only one in the model or database; with neither, this machine's");
  command.add_flag("--explain", flags.explain, "Show the path through the tree, and the predicted times");
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
