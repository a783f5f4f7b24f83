#include "codegen/source/trees.hpp"

#include <algorithm>

#include "codegen/source/formulas.hpp"
#include "codegen/source/words.hpp"
#include "codegen/summary.hpp"
#include "core/bounds.hpp"
#include "kernels/catalog.hpp"
#include "support/files.hpp"

namespace gemmsmith {
namespace {

/// Such as "ukernel_mr4_nr16". Where that is long, the values alone, in the order of the manifest.
std::string name_for(const Config& config) {
  constexpr std::size_t kLongest = 40;
  if (config.parameters.empty() && config.text.size() > kLongest) {
    return lower_case(fmt::format("{} {:.4}", config.text.substr(0, kLongest), digest(config.text)));
  }
  if (config.parameters.empty()) return lower_case(config.text);
  std::string whole = config.family;
  std::string brief = config.family;
  for (const auto& [name, value] : config.parameters) {
    const std::string number = value < 0 ? fmt::format("minus{}", -value) : std::to_string(value);
    whole += fmt::format(" {}{}{}", name, is_digit(name.back()) ? " " : "", number);
    brief += " " + number;
  }
  return lower_case(whole.size() <= kLongest ? whole : brief);
}

/// One function serves all the types that share their families.
std::string generic_function(DataType dtype) { return has_block_weights(dtype) ? "untuned_for_blocks" : "untuned"; }

/// A generated selector sees only a device's name, so its user has to know of rules about the driver.
std::vector<std::string> driver_notes(const TunedTree& selector) {
  std::set<std::string> notes;
  for (const KernelChoice& choice : selector.tree.choices) {
    const auto family = Catalog::builtin().all().find(choice.config.family);
    if (family == Catalog::builtin().all().end()) continue;
    for (const Rule& rule : family->second.rules) {
      if (!rule.condition.names().contains("nvidia_driver")) continue;
      notes.insert(fmt::format("{} is wrong or does not build unless {}.", family->first, rule.text));
    }
  }
  std::vector<std::string> lines(notes.begin(), notes.end());
  if (!lines.empty()) {
    lines.emplace_back(
        "nvidia_driver is the first number of CL_DRIVER_VERSION. With an older one, select with Target{}.");
  }
  return lines;
}

std::vector<std::string> provenance_of(const TunedTree& selector) {
  const Device& device = selector.device;
  const Evidence& evidence = selector.evidence;
  std::vector<std::string> lines{fmt::format("{}, {}", device.name, name_of(selector.dtype))};
  const std::string maker =
      fmt::format(" ({}, {})", device.vendor, counted(to_size(device.compute_units), "compute unit"));
  if (!device.driver.empty()) {
    lines.push_back(fmt::format("Driver: {}{}", device.driver, device.vendor.empty() ? "" : maker));
  }
  if (!evidence.origin.empty()) lines.push_back("Origin: " + evidence.origin);
  std::ranges::copy(summary_lines(selector), std::back_inserter(lines));
  if (!evidence.digest.empty()) lines.push_back("Digest of the timings: " + evidence.digest);
  std::ranges::copy(driver_notes(selector), std::back_inserter(lines));
  return lines;
}

/// What the leaf rests on; empty if the model does not say.
std::string evidence_text(const Evidence& evidence, std::size_t leaf) {
  if (leaf >= evidence.leaves.size()) return {};
  const auto [shapes, share] = evidence.leaves[leaf];
  return shapes == 0 ? "inferred, as no shape was timed here"
                     : fmt::format("{}, at {:.0f}% of the best", counted(shapes, "shape"), 100 * share);
}

/// The rules that all of the tree's configurations have, and that can be tested by themselves.
Expression shared_rules(const Tree& tree) {
  std::vector<Expression> guards;
  for (const KernelChoice& choice : tree.choices) {
    if (!choice.is_none()) guards.push_back(PathFacts().open_parts(choice.guard));
  }
  Expression shared(1);
  for (const Expression& part : parts_of(guards.empty() ? shared : guards.front())) {
    const auto has_it = [&](const Expression& guard) { return PathFacts().with(guard, true).answer(part) == true; };
    if (is_safe(part) && std::ranges::all_of(guards, has_it)) shared = both(shared, part);
  }
  return shared;
}

std::string joined_remarks(std::string_view first, std::string_view second) {
  return fmt::format("{}{}{}", first, first.empty() || second.empty() ? "" : "; ", second);
}

}  // namespace

TreeWriter::TreeWriter(const Model& model, Code& code, const std::set<std::string>& taken)
    : model_(model), code_(code), global_names_(taken) {
  const Syntax& syntax = code.syntax();
  CppNames kernels({"none", "NONE"});
  CppNames members(
      {"config", "kernel", "work_group", "work_group_is_fixed", "match", "Choice", "KernelType", "WorkGroup", "Match"});
  for (const FamilyOutline& family : model.families) {
    kernel_types_.push_back(kernels.claim(syntax.has_capital_constants ? upper_case(family.name) : family.name));
    for (const std::string& parameter : family.parameters) {
      const auto is_it = [&](const auto& member) { return member.first == parameter; };
      if (std::ranges::none_of(members_, is_it)) members_.emplace_back(parameter, members.claim(parameter));
    }
  }
  const bool has_scopes = model.selectors.size() > 1;
  for (const TunedTree& selector : model.selectors) {
    const std::string scope = lower_case(fmt::format("{} {}", selector.device.name, name_of(selector.dtype)));
    Names& names = names_.emplace_back(Names{has_scopes ? global_names_.claim(scope) : "", {}});
    const bool has_own_names = has_scopes && !syntax.open_scope.empty();
    CppNames own(taken);
    const auto claim = [&](const std::string& wish) {
      return code.prefix() + (has_own_names ? own.claim(wish) : global_names_.claim(names.scope + " " + wish));
    };
    names.tree = claim("select_tuned");
    for (const KernelChoice& choice : selector.tree.choices) {
      names.choices.push_back(choice.is_none() ? code.spell("@p@no_choice") : claim(name_for(choice.config)));
      names.formulas.push_back(choice.cost ? claim("predict " + name_for(choice.config)) : "");
    }
  }
}

void TreeWriter::write_choice(const std::string& name, const KernelChoice& choice, Match match) {
  const Syntax& syntax = code_.syntax();
  const Config& config = choice.config;
  std::vector<std::string> pairs;
  std::string values;
  for (const auto& [parameter, member] : members_) {
    const auto own = std::ranges::find(config.parameters, parameter, &ParameterValues::value_type::first);
    values += fmt::format(", {}", own != config.parameters.end() ? own->second : 0);
  }
  for (const auto& [parameter, value] : config.parameters) {
    pairs.push_back(fmt::format("{}: {}", syntax.literal(parameter), value));
  }
  const auto family = std::ranges::find(model_.families, config.family, &FamilyOutline::name);
  const std::string kernel = code_.spell(syntax.kernel, kernel_types_.at(to_size(family - model_.families.begin())),
                                         syntax.literal(config.family));
  code_.statements(code_.spell(syntax.choice, name, syntax.literal(config.text), kernel,
                               fmt::to_string(fmt::join(choice.work_group, ", ")),
                               code_.truth(choice.work_group_is_fixed), code_.constant(syntax.match, name_of(match)),
                               syntax.lists_own_parameters ? fmt::format(", {{{}}}", fmt::join(pairs, ", ")) : values));
}

/// Those that can be legal. Each is tried only where those before it are illegal, unless they `are_rivals`. `facts`
/// then are what is known where none is legal.
std::vector<TreeWriter::Legal> TreeWriter::legal_in_turn(const Tree& tree, const std::vector<std::size_t>& choices,
                                                         PathFacts& facts, bool are_rivals) const {
  const PathFacts at_first = facts;
  std::vector<Legal> legal;
  for (const std::size_t place : choices) {
    const KernelChoice& choice = tree.choices[place];
    const Expression guard =
        choice.is_always_legal() ? choice.guard : (are_rivals ? at_first : facts).open_parts(choice.guard);
    const bool is_last_rival = are_rivals && legal.empty() && place == choices.back();  // a list cannot be empty
    if (guard.constant() == 0 && !is_last_rival) continue;
    std::vector<std::string> tests;
    if (choice.needs_extension) tests.emplace_back("is_tuned_device");
    if (guard.constant() != 1) tests.push_back(code_.spell(tests.empty() ? "{}" : "({})", code_.condition(guard)));
    legal.push_back({place, code_.all_of(tests)});
    if (tests.empty() && !are_rivals) break;
    if (!tests.empty() && !choice.needs_extension) facts = facts.with(guard, false);
  }
  return legal;
}

void TreeWriter::write_leaf(Walk& walk, const Leaf& leaf, const PathFacts& facts) {
  const Tree& tree = walk.selector.tree;
  const std::vector<std::string>& names = walk.names.choices;
  std::string evidence = evidence_text(walk.selector.evidence, walk.leaves++);
  PathFacts so_far = facts;
  if (!leaf.predicts()) {
    for (const auto& [choice, test] : legal_in_turn(tree, leaf.all(), so_far)) {
      code_.return_if(test, names[choice],
                      joined_remarks(test.empty() ? "" : "rule", std::exchange(evidence, "fallback")));
    }
    return;
  }
  std::vector<std::string> offers;
  std::size_t with_rules = 0;
  for (const auto& [choice, test] : legal_in_turn(tree, leaf.contenders, so_far, true)) {
    const std::string offer = walk.names.formulas[choice] + "(q)";
    offers.push_back(test.empty() ? offer : code_.choose(test, offer, code_.spell("@p@no_offer")));
    with_rules += test.empty() ? 0 : 1;
  }
  std::string otherwise = code_.spell("@p@no_choice");
  std::vector<Legal> fallbacks;
  if (with_rules == offers.size()) fallbacks = legal_in_turn(tree, leaf.fallbacks, so_far);
  std::ranges::reverse(fallbacks);
  for (const auto& [choice, test] : fallbacks) {
    otherwise = test.empty() ? names[choice] : code_.choose(test, names[choice], fmt::format("\f{}", otherwise));
  }
  code_.statements(
      code_.spell(code_.syntax().fastest, fmt::to_string(fmt::join(offers, ",\f")), offers.size(), otherwise),
      joined_remarks(with_rules > 0 ? "conditions are rules" : "", evidence));
}

/// Every branch returns, so the second one needs no `else` and no deeper indent.
void TreeWriter::write_node(Walk& walk, const Node& node, const PathFacts& facts) {
  if (node.is_leaf()) return write_leaf(walk, node.leaf, facts);
  const Node& yes = node.children[0];
  const std::string words = test_in_words(node.test);
  PathFacts inside = facts.with(node.test, true);
  const bool is_plain_leaf = yes.is_leaf() && !yes.leaf.predicts();
  const std::vector<Legal> in_turn =
      legal_in_turn(walk.selector.tree, is_plain_leaf ? yes.leaf.all() : std::vector<std::size_t>(), inside);
  if (in_turn.size() == 1) {
    code_.return_if(code_.condition(node.test), walk.names.choices[in_turn.front().choice],
                    joined_remarks(words, evidence_text(walk.selector.evidence, walk.leaves++)));
  } else {
    code_.open_if(code_.condition(node.test), words);
    write_node(walk, yes, facts.with(node.test, true));
    code_.close();
  }
  write_node(walk, node.children[1], facts.with(node.test, false));
}

void TreeWriter::write_scope_line(Syntax::Pattern pattern, const std::string& scope) {
  if (!pattern.empty() && !scope.empty()) code_.line(code_.spell(pattern, scope));
}

void TreeWriter::write_tree(const TunedTree& selector, const Names& names) {
  const Syntax& syntax = code_.syntax();
  const Tree& tree = selector.tree;
  for (const std::string& line : provenance_of(selector)) code_.comment(line);
  write_scope_line(syntax.open_scope, names.scope);
  std::vector<std::string> formulas;
  for (std::size_t i = 0; i < tree.choices.size(); ++i) {
    if (!tree.choices[i].is_none()) write_choice(names.choices[i], tree.choices[i], Match::device);
    if (tree.choices[i].cost) formulas.push_back(names.formulas[i]);
  }
  if (!formulas.empty()) {
    code_.statements(code_.spell(syntax.declare_formulas, fmt::to_string(fmt::join(formulas, ",\f"))));
  }
  code_.gap();
  code_.open(code_.spell(syntax.tree_head, names.tree, tree.needs_extensions() ? syntax.tuned_device_parameter : ""));
  bool predicts = false;
  tree.root.for_each_leaf([&](const Leaf& leaf) { predicts = predicts || leaf.predicts(); });
  if (predicts) code_.statements(code_.spell(syntax.count_problem));
  if (!predicts && tree.root.is_leaf()) code_.mark_unused("p");
  const Expression shared = shared_rules(tree);
  if (!shared.constant()) {
    code_.return_if(code_.condition(Expression::apply(Op::logical_not, {shared})), code_.spell("@p@no_choice"),
                    "rules of all the choices");
  }
  Walk walk{selector, names};
  write_node(walk, tree.root, PathFacts().with(shared, true));
  code_.close();
  write_scope_line(syntax.close_scope, names.scope);
  code_.gap();
}

void TreeWriter::write_trees() {
  for (std::size_t i = 0; i < names_.size(); ++i) write_tree(model_.selectors[i], names_[i]);
}

void TreeWriter::write_formulas() {
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const Tree& tree = model_.selectors[i].tree;
    if (!tree.predicts()) continue;
    write_scope_line(code_.syntax().open_scope, names_[i].scope);
    for (std::size_t choice = 0; choice < tree.choices.size(); ++choice) {
      const auto& cost = tree.choices[choice].cost;
      if (!cost) continue;
      write_formula(code_, names_[i].formulas[choice], names_[i].choices[choice], *cost);
      if (code_.syntax().close.empty()) code_.gap();
    }
    write_scope_line(code_.syntax().close_scope, names_[i].scope);
  }
}

/// One for each generic function that some device needs.
std::vector<DataType> TreeWriter::generic_types() const {
  std::set<DataType> types;
  for (const auto& [dtype, destination] : route_for(model_, "", nullptr).destinations) {
    if (!last_resort(model_, dtype)->is_none()) {
      types.insert(has_block_weights(dtype) ? DataType::f32_q4_0 : DataType::f32);
    }
  }
  return {types.begin(), types.end()};
}

bool TreeWriter::needs_kinds() const {
  return std::ranges::any_of(generic_types(), [&](DataType dtype) {
    return std::ranges::any_of(device_kinds(),
                               [&](const DeviceKind& kind) { return !generic_rules(model_, kind, dtype).empty(); });
  });
}

/// `written` has the names of the generic choices so far, by their texts.
void TreeWriter::write_generic(DataType dtype, std::map<std::string, std::string>& written) {
  const Syntax& syntax = code_.syntax();
  const auto name_of_choice = [&](const KernelChoice& choice) {
    const auto [entry, is_new] = written.try_emplace(choice.config.text);
    if (is_new) {
      entry->second = code_.prefix() + global_names_.claim("generic " + name_for(choice.config));
      write_choice(entry->second, choice, Match::generic);
    }
    return entry->second;
  };
  std::vector<std::pair<std::string, std::string>> rules;
  bool reads_problem = false;
  for (const DeviceKind& kind : device_kinds()) {
    for (const GenericRule* rule : generic_rules(model_, kind, dtype)) {
      std::vector<std::string> tests{"target.kind == " + code_.constant(syntax.kind, kind.name)};
      if (!rule->when.constant()) {
        tests.push_back(code_.spell(rule->when.op() == Op::logical_or ? "({})" : "{}", code_.condition(rule->when)));
        reads_problem = true;
      }
      rules.emplace_back(code_.all_of(tests), name_of_choice(rule->choice));
    }
  }
  const KernelChoice& last = *last_resort(model_, dtype);
  const std::string last_name = name_of_choice(last);
  if (syntax.close.empty()) code_.gap();
  code_.open(code_.spell(syntax.generic_head, code_.prefix() + generic_function(dtype)));
  if (rules.empty()) code_.mark_unused("target");
  if (!reads_problem && last.guard.names().empty()) code_.mark_unused("p");
  for (const auto& [test, choice] : rules) code_.return_if(test, choice);
  if (last.guard.constant() != 1) code_.return_if(code_.condition(last.guard), last_name, "rule");
  code_.return_if("", last.guard.constant() == 1 ? last_name : code_.spell("@p@no_choice"));
  code_.close();
  code_.gap();
}

void TreeWriter::write_generic() {
  std::map<std::string, std::string> written;
  for (const DataType dtype : generic_types()) write_generic(dtype, written);
}

std::string TreeWriter::call_of(DataType dtype, const Route::Destination& destination) const {
  if (destination.selector == nullptr) return code_.spell("@p@{}(target, p)", generic_function(dtype));
  const Names& names = names_[to_size(destination.selector - model_.selectors.data())];
  const bool is_own = destination.match == Match::device;
  const bool is_scoped = !names.scope.empty() && !code_.syntax().open_scope.empty();
  const std::string call =
      fmt::format("{}{}(p{})", is_scoped ? names.scope + "::" : "", names.tree,
                  destination.selector->tree.needs_extensions() ? fmt::format(", {}", code_.truth(is_own)) : "");
  return is_own ? call : code_.spell("@p@of_relative({})", call);
}

}  // namespace gemmsmith
