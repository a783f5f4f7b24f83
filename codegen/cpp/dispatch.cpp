#include "codegen/cpp/dispatch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/cpp/text.hpp"
#include "heuristics/selector/dispatch.hpp"

namespace gemmsmith {
namespace {

std::string word_tests(const WordPatterns& words, std::string_view joint) {
  std::vector<std::string> tests;
  for (const std::string& word : words) tests.push_back(fmt::format("has_word(name, \"{}\")", word));
  return fmt::format("{}", fmt::join(tests, joint));
}

std::string chip_test(const Chip& chip) {
  std::vector<std::string> tests;
  for (const WordPatterns& spelling : chip.spellings) tests.push_back(word_tests(spelling, " && "));
  return fmt::format("{}", fmt::join(tests, " || "));
}

std::string kind_statements() {
  std::string text;
  for (const DeviceKind& kind : device_kinds()) {
    const std::string test = kind.words.empty() ? "" : fmt::format("if ({}) ", word_tests(kind.words, " ||\n      "));
    text += fmt::format("  {}return Kind::{};\n", test, kind.name);
  }
  return text;
}

class DispatchWriter {
 public:
  DispatchWriter(const Model& model, const std::vector<std::string>& scopes) : model_(model), scopes_(scopes) {}

  DispatchText write() {
    DispatchText text{.targets = {}, .kinds = kind_statements(), .without_chip = {}, .cases = {}};
    std::vector<std::string> names = model_.device_names();
    for (const std::string& name : names) {
      if (!omits_chip(name)) continue;
      text.without_chip += fmt::format(
          "  if (target.match != Match::device && detail::is_named(device_name, {})) return "
          "find_target(device_name);\n",
          cpp_literal(name));
    }
    for (const TunedTree& selector : model_.selectors) {
      const std::string& reported = selector.device.reported_name;
      if (!reported.empty() && std::ranges::count(names, reported) == 0) names.push_back(reported);
    }
    for (const std::string& name : names) {
      text.targets += fmt::format("  if (is_named(name, {})) return {};\n", cpp_literal(name),
                                  target_for(route_for(model_, name, chip_of(name)), name));
    }
    const std::vector<const Chip*> related = related_chips(model_);
    for (auto first = related.begin(); first != related.end();) {
      const auto end =
          std::find_if(first, related.end(), [&](const Chip* chip) { return chip->brand != (*first)->brand; });
      text.targets += chips_of_brand({first, end});
      first = end;
    }
    for (std::size_t index = 0; index < cases_.size(); ++index) {
      text.cases +=
          fmt::format("    case {}:  {}{}", index, cpp_comment(cases_[index].second), statements(cases_[index].first));
    }
    text.cases += "    default:\n" + statements(route_for(model_, "", nullptr));
    return text;
  }

 private:
  /// Devices that go the same way share a case.
  std::string target_for(const Route& route, std::string_view name) {
    auto found = std::ranges::find(cases_, route, &Case::first);
    if (found == cases_.end()) {
      found = cases_.insert(found, {route, std::string(name)});
    } else if (route.match != Match::device) {
      found->second += fmt::format(", {}", name);
    }
    return fmt::format("{{{}, Match::{}}}", found - cases_.begin(), name_of(route.match));
  }

  std::string chips_of_brand(const std::vector<const Chip*>& of_brand) {
    std::string text = fmt::format("  if ({}) {{\n", word_tests(of_brand.front()->brand_words, " ||\n      "));
    for (const Chip* chip : of_brand) {
      text += fmt::format("    if ({}) return {};  // {}\n", chip_test(*chip),
                          target_for(route_for(model_, "", chip), chip->name), chip->architecture);
    }
    return text + "  }\n";
  }

  [[nodiscard]] std::string statements(const Route& route) const {
    std::string text;
    for (const auto& [dtype, destination] : route.destinations) {
      text += fmt::format("      if (type == DataType::{}) return {};\n", name_of(dtype), call_of(dtype, destination));
    }
    return text + "      return {};\n";
  }

  [[nodiscard]] std::string call_of(DataType dtype, const Route::Destination& destination) const {
    if (destination.selector == nullptr) {
      return fmt::format("detail::untuned::{}(target.kind, p)", generic_function(dtype));
    }
    const bool is_own = destination.match == Match::device;
    const std::string more = destination.selector->tree.needs_extensions() ? fmt::format(", {}", is_own) : "";
    const std::string call =
        fmt::format("detail::{}::select(p{})", scopes_[to_size(destination.selector - model_.selectors.data())], more);
    return is_own ? call : fmt::format("detail::of_relative({})", call);
  }

  using Case = std::pair<Route, std::string>;  // with the names that take it
  const Model& model_;
  const std::vector<std::string>& scopes_;
  std::vector<Case> cases_;
};

}  // namespace

DispatchText cpp_dispatch(const Model& model, const std::vector<std::string>& scopes) {
  return DispatchWriter(model, scopes).write();
}

}  // namespace gemmsmith
