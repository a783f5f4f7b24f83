#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "heuristics/model/dispatch.hpp"
#include "heuristics/table/table.hpp"
#include "tuner/transport/device_choice.hpp"
#include "tuner/transport/worker_link.hpp"
#include "workloads/workload.hpp"

namespace gemmsmith::cli {
namespace {

struct QueryFlags {
  std::filesystem::path model, database;
  WorkloadFlags workload;
  std::vector<std::string> shapes;
  bool trans_a = false, trans_b = false;  ///< of --shape
  std::string device;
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

std::vector<Problem> asked_problems(const QueryFlags& flags) {
  const std::vector<DataType> dtypes = flags.workload.dtypes();
  std::vector<Shape> shapes = flags.shapes.empty() ? read_shapes(flags.workload.source, dtypes) : std::vector<Shape>();
  for (const std::string& text : flags.shapes) {
    const Problem sizes = parse_shape(text);
    for (const DataType dtype : dtypes) {
      shapes.push_back({{sizes.m, sizes.n, sizes.k, sizes.b, dtype, flags.trans_a, flags.trans_b}});
    }
  }
  return problems_of(flags.workload.with_flags(shapes));
}

Device local_device(const std::string& index) {
  const std::vector<Device> devices = take_inventory(local_worker()).devices;
  if (devices.empty()) throw InputError("this machine has no OpenCL device; give --device with a device's whole name");
  return devices[choose_device(devices, index)];
}

/// Only an index needs OpenCL. Names are taken as the header takes them: whole, less the padding.
Device asked_device(const std::string& wanted, const std::vector<std::string>& known) {
  if (as_device_index(wanted) && std::ranges::count(known, wanted) == 0) return local_device(wanted);
  if (!wanted.empty()) return {.name = CLI::detail::trim_copy(wanted, " ")};
  if (known.size() == 1) return {.name = known.front()};
  throw InputError("there are several devices; give --device with one of:\n  {}", fmt::join(known, "\n  "));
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
                                    : " (the leaf's choice is illegal, so its fallback)";
    reply.explanation.push_back(fmt::format("{}: {}{}", test.text(), held ? "yes" : "no", meaning));
  }
  if (answer.path.empty() && answer.selector != nullptr) reply.explanation.emplace_back("the tree is one leaf");
}

std::vector<Reply> ask_model(const QueryFlags& flags) {
  const Model model = model_or_included(flags.model);
  const bool is_for_this_machine = flags.model.empty() && flags.device.empty();
  const std::string device =
      model.name_for(is_for_this_machine ? local_device("") : asked_device(flags.device, model.device_names()));
  const Dispatcher dispatcher(model, device);
  std::vector<Reply> replies;
  std::set<DataType> dtypes;
  for (const Problem& problem : asked_problems(flags)) {
    const Answer answer = dispatcher.require(problem);
    dtypes.insert(problem.dtype);
    Reply& reply = replies.emplace_back(Reply{problem, device, *answer.choice, answer.match, {}});
    if (answer.selector != nullptr) reply.details["tuned_on"] = answer.tuned_on();
    if (flags.explain) explain(answer, reply);
  }
  for (const DataType dtype : dtypes) {
    if (const auto caveat = dispatcher.caveat(dtype)) warn(*caveat);
  }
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

  const std::map<Problem, Winner> winners = winners_on(device, all);
  std::vector<Reply> replies;
  for (const Problem& problem : asked_problems(flags)) {
    if (!winners.contains(problem)) {
      throw InputError(
          "{}: has no timing of {} in {}. --db answers only for what was measured, and --model for any shape",
          flags.database.string(), problem.text(), name_of(problem.dtype));
    }
    const auto& [choice, time_us, compared] = winners.at(problem);
    const std::string explanation = fmt::format("{:.1f} us, the fastest of {} measured", time_us, compared);
    replies.push_back({problem, device, choice, Match::device, {explanation}, {{"time_us", time_us}}});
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

void query_command(const QueryFlags& flags) {
  if (flags.shapes.empty() == flags.workload.source.empty()) throw InputError("query needs either --shape or --shapes");
  const std::vector<Reply> replies = flags.database.empty() ? ask_model(flags) : ask_database(flags);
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
  command.add_option("--db", flags.database, "Answer with the best that was measured for exactly this problem")
      ->check(not_empty())
      ->excludes(model)
      ->type_name("F");
  CLI::Option* shape =
      command.add_option("--shape", flags.shapes, "One problem; may be repeated")->type_name("MxNxK[xB]");
  command.add_flag("--trans-a", flags.trans_a, "A is transposed")->needs(shape);
  command.add_flag("--trans-b", flags.trans_b, "B is transposed")->needs(shape);
  command.add_flag("--variable-rhs", flags.workload.variable_rhs, "Turn rhs_constant off: B changes between calls");
  flags.workload.add_to(command);
  add_device_option(command, flags.device, "the only one in the model or database; with neither, this machine's");
  command.add_flag("--explain", flags.explain, "Show the path through the tree");
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
