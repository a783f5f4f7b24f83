#include "codegen/source/formulas.hpp"

#include "core/variables.hpp"

namespace gemmsmith {
namespace {

/// No count is ever negative, so division means the same in every language.
std::string of_work(const Code& code, const Expression& expression) {
  return text_in(code.syntax().notation, expression.renamed([](const std::string& name) { return "w." + name; }));
}

/// Most conditions are false for most problems, so branches are faster than multiplying by them.
std::string sum_of_terms(const Code& code, const CostFormula& formula) {
  std::vector<std::pair<std::string, std::vector<std::string>>> by_condition;
  for (std::size_t i = 0; i < kTermCount; ++i) {
    if (formula.weights[i] == 0) continue;
    const Term& term = work_in_symbols().terms[i];
    const std::string condition = term.condition.constant() ? "" : of_work(code, term.condition);
    if (by_condition.empty() || by_condition.back().first != condition) by_condition.push_back({condition, {}});
    by_condition.back().second.push_back(fmt::format(
        "{}{}", formula.weights[i],
        term.count.constant() ? std::string(code.syntax().count_suffix) : " * " + of_work(code, term.count)));
  }
  std::vector<std::string> parts;
  for (const auto& [condition, terms] : by_condition) {
    const std::string sum = fmt::format("{}", fmt::join(terms, " +\f"));
    parts.push_back(condition.empty() ? sum : fmt::format("({})", code.choose(condition, sum, "0")));
  }
  return parts.empty() ? "0" : fmt::format("{}", fmt::join(parts, " +\f"));
}

}  // namespace

std::vector<std::string> count_names() {
  std::vector<std::string> names;
  for (const auto& [name, value] : problem_scope({})) names.push_back(name);
  for (const auto& [name, value] : work_in_symbols().counts) names.emplace_back(name);
  return names;
}

void write_counts(Code& code, std::string_view lead) {
  const Syntax& syntax = code.syntax();
  std::vector<std::string> definitions;
  for (const auto& [name, value] : problem_scope({})) {
    definitions.push_back(code.spell(syntax.define_count, name, code.spell(syntax.to_count, "p." + name)));
  }
  for (const auto& [name, value] : work_in_symbols().counts) {
    definitions.push_back(code.spell(syntax.define_count, name, text_in(syntax.notation, value)));
  }
  code.statements(fmt::format("{}{}", lead, fmt::join(definitions, syntax.between_counts)));
}

void write_formula(Code& code, const std::string& function, const std::string& choice, const CostFormula& formula) {
  const Syntax& syntax = code.syntax();
  const Work& work = formula.work;
  const Expression parts = parse_expression("max(parts, 1)", {{"parts", work.parts}});
  const std::string sum = sum_of_terms(code, formula);
  code.open(code.spell(syntax.formula_head, function));
  code.statements(code.spell(
      syntax.work, fmt::format("{}, {}, {}, {}, {}, {},\f{}", work.element_bytes, work.compute_units, work.tile_m,
                               work.tile_n, work.step_k, work.occupancy,
                               parts.constant() ? parts.text() : code.spell(syntax.to_count, code.value(parts)))));
  if (sum.find("w.") == std::string::npos) code.mark_unused("w");
  code.statements(code.spell(syntax.offer, choice, sum));
  code.close();
}

}  // namespace gemmsmith
