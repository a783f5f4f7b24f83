#include "codegen/source/selector.hpp"

#include <algorithm>
#include <regex>

#include "codegen/source/devices.hpp"
#include "codegen/source/formulas.hpp"
#include "core/problem_fields.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_selector_templates();

namespace {

using Parts = std::map<std::string_view, std::string>;

std::vector<std::string> namespace_parts(std::string_view text) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(std::min(end + 2, text.size()))) {
    end = text.find("::");
    parts.emplace_back(text.substr(0, end));
  }
  return parts;
}

std::string_view template_of(const Syntax& syntax) {
  const std::span<const EmbeddedFile> files = embedded_selector_templates();
  return std::ranges::find(files, syntax.file, &EmbeddedFile::path)->content;
}

/// Every word of the template, and the names that the writers use.
std::set<std::string> names_in(std::string_view form) {
  std::set<std::string> names{"offers", "q", "w", "is_tuned_device", "untuned", "untuned_for_blocks"};
  std::string words(form);
  std::ranges::replace_if(
      words, [](char c) { return !is_word_character(c); }, ' ');
  for (const std::string_view word : split(words, " ")) names.emplace(trimmed(word, "_"));
  return names;
}

/// A list in long lines, without the first indent and the last line break.
std::string listed(Code& code, const std::vector<std::string>& items) {
  code.take(1);
  code.line(fmt::to_string(fmt::join(items, ",\f")));
  return std::string(trimmed(code.take(), " \n"));
}

/// The problem has no data type, which `select` takes apart, and no epilogue.
void add_problem(Parts& parts, Code& code) {
  std::map<ProblemField::Kind, std::vector<std::string>> names;
  std::map<ProblemField::Kind, std::vector<std::string>> with_defaults;
  std::vector<std::string> all;
  std::vector<std::string> members;
  std::vector<std::string> usual;
  for (const ProblemField& field : kProblemFields) {
    if (!field.is_variable()) continue;
    const std::int64_t value = field.is_required ? 0 : field.get({});
    const std::string text =
        field.kind() == ProblemField::Kind::size ? std::to_string(value) : std::string(code.truth(value != 0));
    names[field.kind()].emplace_back(field.name);
    with_defaults[field.kind()].push_back(fmt::format("{} = {}", field.name, text));
    all.emplace_back(field.name);
    members.push_back(fmt::format("p.{}", field.name));
    usual.push_back(field.is_required ? all.back() : text);
  }
  const auto joined = [](const std::vector<std::string>& items) { return fmt::to_string(fmt::join(items, ", ")); };
  parts.insert({{"sizes", joined(names[ProblemField::Kind::size])},
                {"flags", joined(names[ProblemField::Kind::flag])},
                {"sizes_with_defaults", joined(with_defaults[ProblemField::Kind::size])},
                {"flags_with_defaults", joined(with_defaults[ProblemField::Kind::flag])},
                {"problem_fields", joined(all)},
                {"problem_values", joined(members)},
                {"usual_problem", joined(usual)}});
}

void add_lists(Parts& parts, const Model& model, const TreeWriter& trees, Code& code, Language language) {
  const Syntax& syntax = code.syntax();
  // C++ declares a constant without its enumeration's name.
  const auto declared = [&](Syntax::Pattern pattern, std::string_view name) {
    return language == Language::cpp ? std::string(name) : code.constant(pattern, name);
  };
  std::map<std::string_view, std::vector<std::string>> lists{{"parameters", {}}, {"zeros", {}}};
  for (const DataTypeInfo& type : kDataTypes) lists["data_types"].push_back(declared(syntax.dtype, type.name));
  for (const DeviceKind& kind : device_kinds()) lists["kind_names"].push_back(declared(syntax.kind, kind.name));
  for (const auto& [parameter, member] : trees.members()) {
    lists["parameters"].push_back(language == Language::python ? syntax.literal(parameter)
                                  : language == Language::cpp  ? member + " = 0"
                                                               : member);
    lists["zeros"].emplace_back("0");
  }
  if (language != Language::python) {
    for (const std::string& kernel : trees.kernel_types()) {
      lists["kernel_types"].push_back(declared(syntax.kernel, kernel));
    }
  }
  std::set<DataType> types;
  for (const TunedTree& selector : model.selectors) types.insert(selector.dtype);
  for (const DataType type : types) lists["tuned_types"].push_back(code.constant(syntax.dtype, name_of(type)));
  for (const std::string& name : model.device_names()) lists["tuned_devices"].push_back(syntax.literal(name));
  lists["count_names"] = count_names();
  for (const auto& [key, items] : lists) parts[key] = listed(code, items);
  parts["example_type"] = lists["tuned_types"].front();
}

}  // namespace

void check_namespace(const std::string& name_space) {
  const std::vector<std::string> parts = namespace_parts(name_space);
  // <cstddef> and <cstdint> declare their types globally too.
  static const std::regex taken("main|(u?int((_least|_fast)?(8|16|32|64)|ptr|max)|size|ptrdiff|max_align|nullptr)_t");
  if (std::regex_match(parts.front(), taken) || !std::ranges::all_of(parts, is_usable_in_cpp)) {
    throw InputError("'{}' cannot be a C++ namespace; use something like gemm or my_app::gemm", name_space);
  }
}

std::string selector_source(const Model& model, const std::string& name_space, Language language) {
  check_namespace(name_space);
  const std::vector<std::string> scopes = namespace_parts(name_space);
  const Syntax& syntax = syntax_of(language);
  Code code(syntax, fmt::format(fmt::runtime(syntax.prefix), fmt::to_string(fmt::join(scopes, "_"))));
  TreeWriter trees(model, code, names_in(template_of(syntax)));

  Parts parts = device_parts(model, trees, code);
  trees.write_trees();
  parts["trees"] = code.take();
  trees.write_formulas();
  parts["formulas"] = code.take();
  trees.write_generic();
  parts["generic"] = code.take(language == Language::python ? 2 : 1);
  write_counts(code, language == Language::cpp ? "Count " : language == Language::c ? "const uint64_t " : "");
  parts["counts"] = code.take();
  add_problem(parts, code);
  add_lists(parts, model, trees, code, language);
  const auto if_called = [&](std::string_view function) {
    const auto calls = [&](std::string_view key) { return parts[key].find(function) != std::string::npos; };
    return std::string(calls("trees") || calls("formulas") || calls("generic") ? function : "");
  };
  parts.insert({{"version", GEMMSMITH_VERSION},
                {"namespace", name_space},
                {"open_namespace", fmt::format("namespace {} {{", fmt::join(scopes, " {\nnamespace "))},
                {"close_namespace",
                 fmt::format("}}  // namespace {}", fmt::join(scopes.rbegin(), scopes.rend(), "\n}  // namespace "))},
                {"p", code.prefix()},
                {"P", upper_case(code.prefix())},
                {"min", if_called("min_of(")},
                {"max", if_called("max_of(")},
                {"divide", if_called("_divide(")},
                {"largest_counted", std::to_string(kLargestCounted)},
                {"most_batches_counted", std::to_string(kMostBatchesCounted)},
                {"cache_line", std::to_string(kCacheLineBytes)}});
  return filled_template(template_of(syntax), parts);
}

}  // namespace gemmsmith
