#include "tuner/bench/audit.hpp"

#include <algorithm>

#include "acl/mlgo_model.hpp"
#include "core/variables.hpp"
#include "database/reader.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "heuristics/timings/winners.hpp"
#include "support/statistics.hpp"
#include "support/text.hpp"
#include "tuner/bench/arena.hpp"
#include "tuner/bench/choices.hpp"
#include "tuner/constants.hpp"

namespace gemmsmith {
namespace {

/// Fewer shapes would say nothing, however short the time is.
constexpr std::size_t kLeastShapes = 8;
/// Rounds for all configurations together, and then for the choice and its fastest rival.
constexpr int kHeatRounds = 2, kFinalRounds = 5;
constexpr int kMostFinals = 3;

/// What a database has of the device.
struct Tuned {
  std::set<Problem> problems;
  std::map<DataType, std::vector<KernelChoice>> winners;
};

Tuned tuned_in(const AuditOptions& options, const Device& device, const Catalog& catalog) {
  const std::filesystem::path& path = options.database;
  if (path.empty()) return {};
  Database database(path, Database::Access::read);
  std::vector<Timings> all = read_timings(database).current;
  for (Timings& timings : all) {
    if (!options.families.empty()) timings = timings.with_families(options.families);
  }
  Tuned tuned;
  std::map<std::pair<DataType, std::string>, int> wins;
  for (const auto& [problem, winners] : winners_on(stored_name(device, all), all)) {
    tuned.problems.insert(problem);
    const KernelChoice& winner = winners.front().choice;
    if (wins[{problem.dtype, winner.config.text}]++ == 0) tuned.winners[problem.dtype].push_back(winner);
  }
  if (tuned.problems.empty()) throw InputError("{}: has no timings of {}", path.string(), device.name);
  for (auto& [dtype, winners] : tuned.winners) {
    std::ranges::stable_sort(winners, std::greater(), [&, type = dtype](const KernelChoice& each) {
      return wins[{type, each.config.text}];
    });
    for (const KernelChoice& winner : winners) {
      if (options.program.command.empty()) located(path.string(), [&] { return &catalog.at(winner.config.family); });
    }
  }
  return tuned;
}

std::vector<DataType> tuned_types(const Dispatcher& dispatcher, const Device& device) {
  std::vector<DataType> dtypes;
  for (const DataTypeInfo& each : kDataTypes) {
    const TunedTree* tree = dispatcher.tree_for(each.type);
    if (tree != nullptr && tree->dtype == each.type) dtypes.push_back(each.type);
  }
  if (dtypes.empty()) throw InputError("the model has no tree for {}; choose another with --device", device.name);
  return dtypes;
}

Domain recorded_domain(const TunedTree* selector) {
  if (selector == nullptr || selector->evidence.domain.empty()) return {};
  return located("the model's domain", [&] { return Domain(selector->evidence.domain); });
}

/// The configurations that a choice is held against in one data type.
class Rivals {
 public:
  /// Without a catalog, only the guards say where a configuration may run.
  Rivals(const TunedTree* selector, const std::vector<KernelChoice>& winners, std::size_t most_winners,
         const Device& device, DataType dtype, const Catalog* catalog) {
    const auto add = [&](const Config& config, const Expression& guard) {
      Rival rival{config, guard, Expression(1)};
      if (catalog != nullptr) {
        const Kernel kernel(catalog->at(config.family), config, device, dtype);
        if (kernel.family().is_external) throw InputError("{} is external; give --measure-command", config.family);
        if (kernel.unsupported_reason()) return;
        rival = {config, both(kernel.guard(), guard), kernel.hint_condition()};
      }
      by_text_.emplace(config.text, rival);
    };
    for (const KernelChoice& choice : selector != nullptr ? selector->tree.choices : std::vector<KernelChoice>()) {
      if (!choice.is_none()) add(choice.config, choice.guard);
    }
    const std::size_t most = by_text_.size() + most_winners;
    for (auto winner = winners.begin(); winner != winners.end() && by_text_.size() < most; ++winner) {
      add(winner->config, catalog != nullptr ? Expression(1) : winner->guard);
    }
  }

  /// The choice, and then the others that the rules and the hints of their families allow on the problem.
  [[nodiscard]] std::vector<Config> field_with(const Config& choice, const Problem& problem) const {
    const Scope scope = problem_scope(problem);
    std::vector<Config> field{choice};
    for (const auto& [text, rival] : by_text_) {
      if (text != choice.text && rival.rules.holds(scope) && rival.hints.holds(scope)) field.push_back(rival.config);
    }
    return field;
  }

 private:
  struct Rival {
    Config config;
    Expression rules, hints;
  };

  std::map<std::string, Rival> by_text_;
};

/// The least of many noisy times is too low, so a heat only finds the fastest rival, and finals give both times.
/// A disturbance only adds time, so each counts with its fastest sample of the finals.
AuditedShape contest(const std::vector<Config>& field, const Problem& problem, Arena& arena) {
  const std::vector<Outcome> heat = arena.time(field, problem, kHeatRounds);
  std::size_t fastest = 0;
  for (std::size_t i = 1; i < heat.size(); ++i) {
    if (heat[i].status == Status::ok && (fastest == 0 || heat[i].time_us() < heat[fastest].time_us())) fastest = i;
  }
  AuditedShape shape{problem, {field.front().text, heat.front()}};
  if (fastest == 0) return shape;
  shape.rival = {field[fastest].text, heat[fastest]};
  if (heat.front().status != Status::ok) return shape;

  // Both start anew, and a loss has to show again: on a busy machine, most first ones are a disturbance.
  for (int turn = 0; turn == 0 || (turn < kMostFinals && shape.share() < 1 / kSearch.as_good); ++turn) {
    const std::vector<Outcome> finals = arena.time({field.front(), field[fastest]}, problem, kFinalRounds);
    if (finals.front().status != Status::ok) shape.choice.outcome = finals.front();
    if (finals.front().status != Status::ok || finals.back().status != Status::ok) break;
    for (const auto& [kept, taken] :
         {std::pair(&shape.choice.outcome, &finals.front()), {&shape.rival->outcome, &finals.back()}}) {
      const double fastest_us = std::ranges::min(taken->samples_us);
      kept->samples_us = {turn == 0 ? fastest_us : std::min(fastest_us, kept->time_us())};
    }
  }
  return shape;
}

void note_left_out(std::size_t without_choice, std::size_t kept, Progress& progress) {
  if (without_choice == 0) return;
  const double share = static_cast<double>(without_choice) / static_cast<double>(without_choice + kept);
  const std::string finding =
      fmt::format("the model has no legal choice for {} of the shapes that were drawn", percent(share));
  if (kept == 0) throw InputError("{}", finding);
  progress.note(fmt::format("warning: {}, which the audit leaves out", finding));
}

}  // namespace

double AuditedShape::share() const {
  if (choice.outcome.status != Status::ok) return 0;
  return rival ? std::min(1.0, rival->outcome.time_us() / choice.outcome.time_us()) : 1;
}

std::vector<AuditedShape> Audit::shapes_in(DataType dtype) const {
  std::vector<AuditedShape> some = shapes;
  std::erase_if(some, [&](const AuditedShape& shape) { return shape.problem.dtype != dtype; });
  return some;
}

std::optional<Score> score_of(std::span<const AuditedShape> shapes) {
  std::vector<double> shares;
  std::vector<double> of_those_that_ran;
  for (const AuditedShape& shape : shapes) {
    shares.push_back(shape.share());
    if (shares.back() > 0) of_those_that_ran.push_back(shares.back());
  }
  if (of_those_that_ran.empty()) return std::nullopt;
  return Score{geometric_mean(of_those_that_ran), quantile(shares, 0.05), std::ranges::min(shares)};
}

Audit audit(const Model& model, const AuditOptions& options, const Catalog& catalog, Progress& progress) {
  ShapeProgress timing(progress, "auditing");
  const std::unique_ptr<Arena> arena = open_arena(model, options, catalog, timing.heartbeat(), progress);
  Audit result{arena->device()};
  const Device& device = result.device;
  const Dispatcher dispatcher(model, stand_in_name(model, device), device);
  Tuned tuned = tuned_in(options, device, catalog);

  std::map<DataType, Rivals> rivals;
  TimingMethod tuned_method;
  std::size_t without_choice = 0;
  std::multimap<std::size_t, Problem> in_turns;  // so that the types share a limit on time
  for (const DataType dtype : options.dtypes.empty() ? tuned_types(dispatcher, device) : options.dtypes) {
    const TunedTree* selector = dispatcher.tree_for(dtype);
    if (selector != nullptr) tuned_method = selector->evidence.method.value_or(tuned_method);
    rivals.try_emplace(dtype, selector, tuned.winners[dtype], options.most_winners, device, dtype,
                       options.program.command.empty() ? &catalog : nullptr);
    const Domain domain = options.domain ? *options.domain : recorded_domain(selector);
    result.domains[dtype] = domain.text();
    Random random(options.seed);
    const auto has_choice = [&](const Problem& problem) {
      const bool has = selector == nullptr || dispatcher.select(problem).match != Match::none;
      without_choice += has ? 0 : 1;
      return has;
    };
    for (std::size_t turn = 0;
         const Problem& problem : domain.draw(options.count, dtype, device, random, tuned.problems, has_choice)) {
      in_turns.emplace(turn++, problem);
    }
  }
  note_left_out(without_choice, in_turns.size(), progress);
  if (in_turns.empty()) {
    throw InputError("{}: has all shapes of the domain, so none is fresh", options.database.string());
  }
  std::vector<Shape> shapes;
  for (const auto& entry : in_turns) shapes.push_back({entry.second});

  std::vector<std::vector<Config>> fields;
  for (const auto& [turn, problem] : in_turns) {
    fields.push_back(rivals.at(problem.dtype).field_with(dispatcher.require(problem).choice->config, problem));
  }
  result.method = arena->prepare(fields, shapes, options.method.or_else(tuned_method));
  timing.start(shapes.size(), options.time);
  std::vector<std::string> too_large;
  const std::size_t least = std::min(shapes.size(), kLeastShapes * rivals.size());
  for (std::size_t timed = 0; timed < least || !timing.is_done(); ++timed, timing.count_shape()) {
    const Problem& problem = shapes[timed].problem;
    if (const Outcome loaded = arena->load(problem); loaded.status != Status::ok) {
      too_large.push_back(fmt::format("{}: {}", problem.text(), loaded.detail));
      continue;
    }
    result.shapes.push_back(contest(fields[timed], problem, *arena));
  }
  if (result.shapes.empty()) throw Failure("no shape of the domain fits on the device; {}", too_large.front());
  if (!too_large.empty()) {
    progress.note(fmt::format("warning: left out {} that the device cannot hold, such as {}",
                              counted(too_large.size(), "shape"), too_large.front()));
  }
  return result;
}

}  // namespace gemmsmith
