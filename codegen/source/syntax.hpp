// All that the writers of a selector know of a language. Its fixed part is the template that `file` names.
#pragma once

#include <string>
#include <string_view>

#include "core/expression_text.hpp"

namespace gemmsmith {

enum class Language { cpp, c, python };

/// Most members are patterns for fmt, in which @p@ stands for the prefix of private names, and @P@ for it in capitals.
/// A form feed is a space where a long line may break.
struct Syntax {
  using Pattern = std::string_view;

  std::string_view file;
  Pattern prefix;  ///< of the namespace, with underscores for its colons
  Notation notation = {};
  bool division_rounds_down = false;  ///< and `and` and `or` yield one of their operands
  std::string (*literal)(std::string_view text);
  std::string_view yes = "true", no = "false";
  Pattern min = "@p@min_of", max = "@p@max_of";

  std::string_view indent = "  ", comment = "//", end = ";", open = " {", close = "}";
  Pattern if_head = "if ({})", long_if_head = "if ({})";
  Pattern open_scope = {}, close_scope = {};  ///< empty if the scope is a part of each name
  Pattern unused = {};                        ///< keeps a compiler from warning of a parameter

  bool has_capital_constants = false;
  Pattern dtype, match, kind;  ///< a constant, by its name
  Pattern kernel;              ///< the same, of a name and the family's name as a literal

  /// Of a name, a text, a kernel, a work-group, whether that is fixed, a match, and the parameters.
  Pattern choice;
  bool lists_own_parameters = false;  ///< by name, and not the values of all families' parameters in order

  Pattern tree_head, tuned_device_parameter, generic_head, formula_head;
  Pattern declare_formulas = {};
  Pattern count_problem;
  Pattern fastest;  ///< statements, of the offers, their number, and the choice if there is none
  Pattern work;     ///< a statement, of the arguments
  Pattern offer;    ///< statements, of a choice and its time
  Pattern to_count;
  std::string_view count_suffix = "ull";  ///< gives a number the width of a count
  Pattern define_count = "{0} = {1}";
  std::string_view between_counts = ",\f";
};

const Syntax& syntax_of(Language language);

}  // namespace gemmsmith
