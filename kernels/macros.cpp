#include "kernels/macros.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "core/expression_text.hpp"
#include "kernels/revision.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

constexpr std::string_view kRedefinition = "#error the manifest sets the macro ";
constexpr std::size_t kLongestMacroName = 200;

std::string_view first_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_word_character)};
}

bool is_type_name(const std::string& text) {
  static const std::regex type("(float|half|double|u?(char|short|int|long))(2|3|4|8|16)?");
  return text.size() < kLongestMacroName && std::regex_match(text, type);
}

/// In the text, `${...}` stands for the value of an expression.
void read_text(const JsonField& field, const ExpressionReader& read, Define& define) {
  const std::string whole = field.string();
  if (whole.find_first_of("\r\n") != std::string::npos || trimmed(whole).ends_with('\\')) {
    field.fail("a macro's text is one line, and does not end in a backslash");
  }
  define.text.clear();
  std::string_view rest = whole;
  for (std::size_t start = 0; (start = rest.find("${")) != std::string_view::npos;) {
    const std::size_t end = rest.find('}', start);
    if (end == std::string_view::npos) field.fail("a ${ is not closed");
    define.text.emplace_back(rest.substr(0, start));
    define.values.push_back(read(field, rest.substr(start + 2, end - start - 2)));
    rest.remove_prefix(end + 1);
  }
  define.text.emplace_back(rest);
}

Define read_object(const std::string& name, const JsonField& field, const ExpressionReader& read) {
  field.allow_only({"when", "value", "text"});
  Define define{name, {}};
  if (const auto when = field.find("when")) define.when = both(Expression(1), read(*when, {}));
  if (const auto text = field.find("text")) {
    if (field.find("value")) text->fail("cannot go with a value");
    read_text(*text, read, define);
  } else {
    define.values.push_back(field.find("value") ? read(field["value"], {}) : Expression(1));
  }
  return define;
}

}  // namespace

std::vector<Define> read_defines(const JsonField& field, const ExpressionReader& read,
                                 const std::function<bool(const std::string&)>& is_own) {
  static const std::regex macro(R"([A-Za-z_]\w*(\([\w, .]*\))?)");
  const std::string& name = field.key();
  if (name.size() > kLongestMacroName || !std::regex_match(name, macro)) {
    field.fail("a name consists of letters, digits and _, and may have parameters, as in LOAD(x)");
  }
  const Json& json = field.json();
  if (json.is_string() && is_type_name(field.string()) && !is_own(field.string())) {
    return {{name, {}, {field.string()}}};
  }
  if (!json.is_structured()) return {{name, {read(field, {})}}};

  std::vector<Define> defines;
  Expression is_left(1);
  for (const JsonField& item : json.is_array() ? field.items() : std::vector{field}) {
    Define& define = defines.emplace_back(read_object(name, item, read));
    const Expression own = std::exchange(define.when, both(is_left, define.when));
    is_left = both(is_left, Expression::apply(Op::logical_not, {own}));
    for (Expression& value : define.values) value = Expression::apply(Op::choose, {define.when, value, Expression(0)});
  }
  return defines;
}

std::string without_redefinitions(std::string_view source, const std::vector<Define>& defines, bool overrides) {
  const auto is_at_stake = [&](std::string_view name) {
    return std::ranges::any_of(defines, [&](const Define& define) {
      const bool varies = !std::ranges::all_of(define.values, [](auto& value) { return value.constant().has_value(); });
      return first_word(define.name) == name && (overrides || (varies && define.when.constant() == 1));
    });
  };
  std::string result;
  while (!source.empty()) {
    const std::string_view line = source.substr(0, std::min(source.find('\n'), source.size() - 1) + 1);
    source.remove_prefix(line.size());
    const auto after = [&](std::size_t at) {
      return line.substr(std::min(line.find_first_not_of(" \t", at), line.size()));
    };
    const std::string_view directive = after(0).starts_with('#') ? after(line.find('#') + 1) : "";
    const std::string_view macro = first_word(directive) == "define" ? after(line.find("define") + 6) : "";
    if (macro.empty() || !is_at_stake(first_word(macro))) {
      result += line;
    } else {
      result += fmt::format("{}{}", overrides ? "#define OVERRIDDEN_" : kRedefinition, macro);
    }
  }
  return result;
}

void require_no_redefinition(const Stage& stage) {
  const std::string code = bare_code(stage.source);
  int depth = 0;
  for (const std::string_view line : split(code, "\n")) {
    depth += line.starts_with("#if") ? 1 : line.starts_with("#endif") ? -1 : 0;
    if (depth != 0 || !line.starts_with(kRedefinition)) continue;
    throw InputError(
        "the source of '{0}' defines {1} itself, so all values of {1} would give the same build. Put #ifndef {1} "
        "around "
        "that line, or give the stage \"override_defines\": true",
        stage.kernel, first_word(line.substr(kRedefinition.size())));
  }
}

}  // namespace gemmsmith
