#include "codegen/cpp/header.hpp"

#include <algorithm>
#include <map>
#include <regex>

#include "codegen/cpp/cost_formula.hpp"
#include "codegen/cpp/dispatch.hpp"
#include "codegen/cpp/text.hpp"
#include "codegen/summary.hpp"
#include "core/bounds.hpp"
#include "core/problem_fields.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "kernels/catalog.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/template.hpp"
#include "support/text.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_header_template();

namespace {

std::vector<std::string> namespace_parts(std::string_view text) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(std::min(end + 2, text.size()))) {
    end = text.find("::");
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

/// As a condition: compilers warn about arithmetic that is used as a truth value.
std::string condition(const Expression& test) {
  return (test.op() == Op::name ? test : both(Expression(1), test))
      .renamed([](const std::string& name) { return "p." + name; })
      .text();
}

/// The header's problem has no data type, which `select` takes apart, and no epilogue.
struct ProblemText {
  std::string members;
  std::vector<std::string> values;  ///< of a problem `p`
};

ProblemText problem_text() {
  ProblemText text;
  for (const ProblemField& field : kProblemFields) {
    if (!field.is_variable()) continue;
    const std::int64_t usual = field.is_required ? 0 : field.get({});
    text.members += field.kind() == ProblemField::Kind::size ? fmt::format("  std::int64_t {} = {};", field.name, usual)
                                                             : fmt::format("  bool {} = {};", field.name, usual != 0);
    text.members += field.meaning.empty() ? "\n" : fmt::format("  ///< {}\n", field.meaning);
    text.values.push_back(fmt::format("p.{}", field.name));
  }
  return text;
}

/// The header sees only a device's name, so its user has to know of rules about the driver.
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

class HeaderWriter {
 public:
  explicit HeaderWriter(const Model& model) : model_(model) {
    CppNames kernel_types{"none"};
    CppNames members{"config",     "kernel",    "work_group", "work_group_is_fixed", "match", "Choice",
                     "KernelType", "WorkGroup", "Match"};
    for (const FamilyOutline& family : model.families) {
      kernel_types_[family.name] = kernel_type_list_.emplace_back(kernel_types.claim(family.name));
      for (const std::string& parameter : family.parameters) {
        if (members_.contains(parameter)) continue;
        members_[parameter] = members.claim(parameter);
        member_list_ += fmt::format("  int {} = 0;\n", members_[parameter]);
      }
    }
    CppNames scopes{"untuned",   "stored",    "is_named",       "has_word", "in_word",      "of_relative",
                    "is_size",   "halved_to", "work_group_for", "after",    "kind_of",      "find_tuned",
                    "with_chip", "lesser",    "min_of",         "max_of",   "at_least_one", "counted"};
    for (const TunedTree& selector : model.selectors) {
      scopes_.push_back(scopes.claim(lower_case(fmt::format("{} {}", selector.device.name, name_of(selector.dtype)))));
    }
  }

  [[nodiscard]] std::string write(const std::string& name_space) const {
    std::vector<std::string_view> data_types;
    for (const DataTypeInfo& type : kDataTypes) data_types.push_back(type.name);
    std::vector<std::string_view> kinds;
    for (const DeviceKind& kind : device_kinds()) kinds.push_back(kind.name);
    const auto predicts = [](const TunedTree& selector) { return selector.tree.predicts(); };
    std::string selectors = std::ranges::any_of(model_.selectors, predicts) ? cpp_cost_helpers() : "";
    for (std::size_t i = 0; i < scopes_.size(); ++i) selectors += selector_text(model_.selectors[i], scopes_[i]);
    const std::vector<std::string> parts = namespace_parts(name_space);
    const DispatchText dispatch = cpp_dispatch(model_, scopes_);
    const ProblemText problem = problem_text();
    return filled_template(
        embedded_header_template().front().content,
        {{"version", GEMMSMITH_VERSION},
         {"namespace", name_space},
         {"example_type", std::string(name_of(model_.selectors.front().dtype))},
         {"open_namespace", fmt::format("namespace {} {{", fmt::join(parts, " {\nnamespace "))},
         {"close_namespace",
          fmt::format("}}  // namespace {}", fmt::join(parts.rbegin(), parts.rend(), "\n}  // namespace "))},
         {"data_types", fmt::format("{}", fmt::join(data_types, ", "))},
         {"kernel_types", fmt::format("{}", fmt::join(kernel_type_list_, ", "))},
         {"problem_members", problem.members},
         {"problem_values", fmt::format("{}", fmt::join(problem.values, ", "))},
         {"parameters", member_list_},
         {"selectors", selectors},
         {"generic", generic_text()},
         {"kind_names", fmt::format("{}", fmt::join(kinds, ", "))},
         {"kinds", dispatch.kinds},
         {"without_chip", dispatch.without_chip},
         {"targets", dispatch.targets},
         {"dispatch", dispatch.cases}});
  }

 private:
  /// Such as "native_4x8x2", after the block sizes if the family has them.
  static std::string wished_name(const Config& config) {
    if (config.parameters.empty()) return lower_case(config.text.substr(0, 40));
    std::vector<std::int64_t> sizes;
    for (const auto& [name, value] : config.parameters) {
      if (name == "m0" || name == "n0" || name == "k0") sizes.push_back(value);
    }
    return sizes.empty() ? config.family : fmt::format("{}_{}", config.family, fmt::join(sizes, "x"));
  }

  [[nodiscard]] std::string choice_function(const std::string& name, const KernelChoice& choice, Match match) const {
    std::string text =
        fmt::format("constexpr Choice {}() {{\n  Choice c{{{},\n           KernelType::{}, {{{}}}, {}, Match::{}}};\n",
                    name, cpp_literal(choice.config.text), kernel_types_.at(choice.config.family),
                    fmt::join(choice.work_group, ", "), choice.work_group_is_fixed, name_of(match));
    for (const auto& [parameter, value] : choice.config.parameters) {
      if (value != 0) text += fmt::format("  c.{} = {};\n", members_.at(parameter), value);
    }
    return text + "  return c;\n}\n";
  }

  static bool asks_about_problem(const Tree& tree, const Node& node) {
    const auto asks = [&](const Node& child) { return asks_about_problem(tree, child); };
    const auto has_guard = [&](std::size_t choice) { return !tree.choices[choice].guard.names().empty(); };
    if (!node.is_leaf()) return !node.test.names().empty() || std::ranges::any_of(node.children, asks);
    return node.leaf.predicts() || std::ranges::any_of(node.leaf.contenders, has_guard) ||
           std::ranges::any_of(node.leaf.fallbacks, has_guard);
  }

  /// What is left to test of its legality, given the `facts`; empty if nothing is.
  static std::string legality(const KernelChoice& choice, const std::vector<Expression>& facts) {
    const Expression guard = not_implied(choice.guard, facts);
    if (guard.constant() == 1) return choice.needs_extension ? "is_tuned_device" : "";
    return choice.needs_extension ? fmt::format("is_tuned_device && ({})", condition(guard)) : condition(guard);
  }

  static std::string leaf_statements(const Tree& tree, const Leaf& leaf, const std::vector<std::string>& names,
                                     const std::vector<Expression>& facts, const std::string& indent) {
    std::string text;
    std::vector<std::size_t> in_turn = leaf.fallbacks;
    if (leaf.predicts()) {
      text = fmt::format("{0}const Problem q = counted(p);\n{0}Fastest fastest{{nullptr}};\n", indent);
      bool has_offer = false;
      for (const std::size_t choice : leaf.contenders) {
        const std::string test = legality(tree.choices[choice], facts);
        has_offer = has_offer || test.empty();
        text += fmt::format("{0}{1}fastest.offer(stored<{2}>, times::{2}(q));\n", indent,
                            test.empty() ? "" : fmt::format("if ({}) ", test), names[choice]);
      }
      if (has_offer) return text + indent + "return *fastest.choice;\n";
      text += indent + "if (fastest.choice != nullptr) return *fastest.choice;\n";
    } else {
      in_turn.insert(in_turn.begin(), leaf.contenders.front());
    }
    for (const std::size_t choice : in_turn) {
      const std::string test = legality(tree.choices[choice], facts);
      if (test.empty()) return text + fmt::format("{}return stored<{}>;\n", indent, names[choice]);
      text += fmt::format("{}if ({}) return stored<{}>;  // where it is legal\n", indent, test, names[choice]);
    }
    return text;
  }

  /// Every branch returns, so the second one needs no `else` and no deeper indent. `facts` held on the way here.
  static std::string statements(const Tree& tree, const Node& node, const std::vector<std::string>& names,
                                const std::vector<Expression>& facts) {
    const std::string indent(2 + 2 * facts.size(), ' ');
    if (node.is_leaf()) return leaf_statements(tree, node.leaf, names, facts, indent);
    std::vector<Expression> more_facts = facts;
    more_facts.push_back(node.test);
    const std::string inner = statements(tree, node.children[0], names, more_facts);
    const bool is_one_line = std::count(inner.begin(), inner.end(), '\n') == 1;
    const std::string body = is_one_line ? inner.substr(indent.size() + 2) : fmt::format("{{\n{}{}}}\n", inner, indent);
    return fmt::format("{}if ({}) {}{}", indent, condition(node.test), body,
                       statements(tree, node.children[1], names, facts));
  }

  [[nodiscard]] std::string generic_text() const {
    CppNames functions{"select", "select_for_blocks", "stored", "p",     "kind",
                       "Choice", "KernelType",        "Kind",   "Match", "Problem"};
    const std::string usual = generic_text(DataType::f32, functions);
    const bool has_blocks = last_resort(model_, DataType::f32_q4_0) != nullptr;
    return has_blocks ? usual + "\n" + generic_text(DataType::f32_q4_0, functions) : usual;
  }

  /// For `dtype`, and for the other types that share its families.
  [[nodiscard]] std::string generic_text(DataType dtype, CppNames& functions) const {
    const std::string anywhere = functions.claim("anywhere");
    std::string choices = choice_function(anywhere, *last_resort(model_, dtype), Match::generic);
    std::string rules;
    for (const DeviceKind& kind : device_kinds()) {
      rules += fmt::format("  if (kind == Kind::{}) {{\n", kind.name);
      for (const GenericRule* rule : generic_rules(model_, kind, dtype)) {
        const std::string name = functions.claim(wished_name(rule->choice.config));
        choices += "\n" + choice_function(name, rule->choice, Match::generic);
        const std::string test = rule->when.constant() ? "" : fmt::format("if ({}) ", condition(rule->when));
        rules += fmt::format("    {}return stored<{}>;\n", test, name);
      }
      rules += "  }\n";
    }
    const bool reads_problem = rules.find("p.") != std::string::npos;
    return fmt::format("{}\nconstexpr const Choice& {}(Kind kind, const Problem&{}) {{\n{}  return stored<{}>;\n}}\n",
                       choices, generic_function(dtype), reads_problem ? " p" : "", rules, anywhere);
  }

  [[nodiscard]] std::string selector_text(const TunedTree& selector, const std::string& scope) const {
    const Device& device = selector.device;
    std::string text = "\n";
    text += cpp_comment(fmt::format("{}, {}", device.name, name_of(selector.dtype)));
    const std::string maker =
        fmt::format(" ({}, {})", device.vendor, counted(to_size(device.compute_units), "compute unit"));
    text += cpp_comment(fmt::format("Driver: {}{}", device.driver.empty() ? "unknown" : device.driver,
                                    device.vendor.empty() ? "" : maker));
    if (!selector.evidence.origin.empty()) text += cpp_comment("Origin: " + selector.evidence.origin);
    for (const std::string& line : summary_lines(selector)) text += cpp_comment(line);
    if (!selector.evidence.digest.empty()) {
      text += cpp_comment(fmt::format("Digest of the timings: {}", selector.evidence.digest));
    }
    for (const std::string& line : driver_notes(selector)) text += cpp_comment(line);
    text += fmt::format("namespace {} {{\n\n", scope);

    CppNames functions{
        "select", "stored", "p",      "is_tuned_device", "Choice",       "KernelType", "Match",   "Problem",
        "q",      "w",      "times",  "fastest",         "time",         "Count",      "Fastest", "Femtoseconds",
        "Work",   "lesser", "min_of", "max_of",          "at_least_one", "counted"};
    std::vector<std::string> names;
    std::string times;
    for (const KernelChoice& choice : selector.tree.choices) {
      text += choice_function(names.emplace_back(functions.claim(wished_name(choice.config))), choice, Match::device) +
              "\n";
      if (choice.cost) times += cpp_cost_function(names.back(), *choice.cost) + "\n";
    }
    if (!times.empty()) text += fmt::format("namespace times {{\n\n{}}}  // namespace times\n\n", times);
    const bool reads_problem = asks_about_problem(selector.tree, selector.tree.root);
    return text + fmt::format("constexpr const Choice& select(const Problem&{}{}) {{\n{}}}\n\n}}  // namespace {}\n",
                              reads_problem ? " p" : "",
                              selector.tree.needs_extensions() ? ", bool is_tuned_device" : "",
                              statements(selector.tree, selector.tree.root, names, {}), scope);
  }

  const Model& model_;
  std::map<std::string, std::string> kernel_types_;  ///< by family
  std::map<std::string, std::string> members_;       ///< by parameter
  std::vector<std::string> kernel_type_list_;
  std::string member_list_;
  std::vector<std::string> scopes_;  ///< by selector
};

}  // namespace

void check_namespace(const std::string& name_space) {
  const std::vector<std::string> parts = namespace_parts(name_space);
  // <cstddef> and <cstdint> declare their types globally too.
  static const std::regex taken("main|(u?int((_least|_fast)?(8|16|32|64)|ptr|max)|size|ptrdiff|max_align|nullptr)_t");
  if (std::regex_match(parts.front(), taken) || !std::ranges::all_of(parts, is_usable_in_cpp)) {
    throw InputError("'{}' cannot be a C++ namespace; use something like gemm or my_app::gemm", name_space);
  }
}

std::string cpp_header(const Model& model, const std::string& name_space) {
  check_namespace(name_space);
  return HeaderWriter(model).write(name_space);
}

}  // namespace gemmsmith
