#include "codegen/source/syntax.hpp"

#include "codegen/source/text.hpp"

namespace gemmsmith {
namespace {

constexpr Syntax kCpp{
    .file = "selector.hpp.in",
    .prefix = "",
    .literal = cpp_literal,
    .open_scope = "namespace {} {{",
    .close_scope = "}}  // namespace {}",
    .unused = "static_cast<void>({})",
    .dtype = "DataType::{}",
    .match = "Match::{}",
    .kind = "Kind::{}",
    .kernel = "KernelType::{0}",
    .choice = "constexpr Choice {}{{{}, {}, {{{}}}, {}, {}{}}}",
    .tree_head = "constexpr Choice {}(const Problem& p{})",
    .tuned_device_parameter = ", bool is_tuned_device",
    .generic_head = "constexpr Choice {}(Target target, const Problem& p)",
    .formula_head = "constexpr Offer {}(const Problem& p)",
    .declare_formulas = "constexpr Formula {}",
    .count_problem = "const Problem q = counted(p)",
    .fastest = "return fastest({{{0}}},\f{2})",
    .work = "const Work w{{p, {}}}",
    .offer = "return {{&{}, {}}}",
    .to_count = "Count({})",
};

constexpr Syntax kC{
    .file = "selector.h.in",
    .prefix = "{}_",
    .literal = cpp_literal,
    .unused = "(void){}",
    .has_capital_constants = true,
    .dtype = "@P@{}",
    .match = "@P@MATCH_{}",
    .kind = "@P@KIND_{}",
    .kernel = "@P@KERNEL_{0}",
    .choice = "static const @p@choice {} = {{{}, {}, {{{}}}, {}, {}{}}}",
    .tree_head = "static inline @p@choice {}(@p@problem p{})",
    .tuned_device_parameter = ", bool is_tuned_device",
    .generic_head = "static inline @p@choice {}(@p@target target, @p@problem p)",
    .formula_head = "static inline @p@offer {}(@p@problem p)",
    .declare_formulas = "static inline @p@formula {}",
    .count_problem = "const @p@problem q = @p@counted(p)",
    .fastest = "const @p@offer offers[] = {{{0}}}\nreturn @p@fastest(offers, {1}, {2})",
    .work = "const @p@work w = @p@work_of(p, {})",
    .offer = "return @p@offer_of(&{}, {})",
    .to_count = "(uint64_t)({})",
};

constexpr Syntax kPython{
    .file = "selector.py.in",
    .prefix = "_",
    .notation = {"not ", "and", "or", "//", "{1} if {0} else {2}"},
    .division_rounds_down = true,
    .literal = python_literal,
    .yes = "True",
    .no = "False",
    .min = "min",
    .max = "max",
    .indent = "    ",
    .comment = "#",
    .end = "",
    .open = ":",
    .close = "",
    .if_head = "if {}",
    .dtype = R"("{}")",
    .match = R"("{}")",
    .kind = R"("{}")",
    .kernel = "{1}",
    .choice = "{} = Choice({}, {}, ({}), {}, {}{})",
    .lists_own_parameters = true,
    .tree_head = "def {}(p{})",
    .tuned_device_parameter = ", is_tuned_device",
    .generic_head = "def {}(target, p)",
    .formula_head = "def {}(p)",
    .count_problem = "q = _counted(p)",
    .fastest = "return _fastest([{0}],\f{2})",
    .work = "w = _Work(p, {})",
    .offer = "return _offer({}, {})",
    .to_count = "{}",
    .count_suffix = "",
    .define_count = "{0} = self.{0} = {1}",
    .between_counts = "\n",
};

}  // namespace

const Syntax& syntax_of(Language language) {
  return language == Language::cpp ? kCpp : language == Language::c ? kC : kPython;
}

}  // namespace gemmsmith
