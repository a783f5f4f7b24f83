#include "codegen/cpp/dispatch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codegen/cpp/text.hpp"
#include "heuristics/model/dispatch.hpp"

namespace gemmsmith {
namespace {

class DispatchWriter {
 public:
  DispatchWriter(const Model& model, const std::vector<std::string>& scopes) : model_(model), scopes_(scopes) {}

  DispatchText write() {
    DispatchText text;
    for (const std::string& name : model_.device_names()) {
      text.targets += fmt::format("  if (detail::is_named(device_name, {})) return {};\n", cpp_literal(name),
                                  target_for(route_for(model_, name, chip_of(name)), name));
    }
    for (const Brand brand : kBrands) text.targets += chips_of_brand(brand);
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

  std::string chips_of_brand(Brand brand) {
    std::string lines;
    for (const Chip* chip : related_chips(model_)) {
      if (chip->brand != brand) continue;
      lines += fmt::format("    if (detail::has_word(device_name, \"{}\")) return {};  // {}\n", chip->name,
                           target_for(route_for(model_, "", chip), chip->name), chip->architecture);
    }
    if (lines.empty()) return "";
    return fmt::format("  if (detail::has_word(device_name, \"{}\")) {{\n{}  }}\n",
                       fmt::join(brand_words(brand), "\") || detail::has_word(device_name, \""), lines);
  }

  [[nodiscard]] std::string statements(const Route& route) const {
    std::string text;
    for (const auto& [dtype, destination] : route.destinations) {
      text += fmt::format("      if (type == DataType::{}) return {};\n", name_of(dtype), call_of(destination));
    }
    return text + "      return {};\n";
  }

  [[nodiscard]] std::string call_of(const Route::Destination& destination) const {
    if (destination.selector == nullptr) return "detail::stored<detail::generic>";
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
