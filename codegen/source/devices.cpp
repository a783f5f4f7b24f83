#include "codegen/source/devices.hpp"

#include <algorithm>

namespace gemmsmith {
namespace {

class DeviceWriter {
 public:
  DeviceWriter(const Model& model, const TreeWriter& trees, Code& code)
      : model_(model), trees_(trees), code_(code), related_(related_chips(model)) {}

  std::map<std::string_view, std::string> write() {
    const auto flag = [](bool is_set) { return std::string(is_set ? "yes" : ""); };
    std::map<std::string_view, std::string> parts;
    code_.take(1);
    write_routes();
    parts["routes"] = code_.take(1);
    if (trees_.needs_kinds()) write_kinds();
    parts["kinds"] = code_.take(1);
    write_dispatch();
    parts["dispatch"] = code_.take();

    std::vector<std::string> matches{match_text(route_for(model_, "", nullptr).match)};
    for (const auto& [route, names] : routes_) matches.push_back(match_text(route.match));
    std::vector<std::string> short_names;
    for (const std::string& name : model_.device_names()) {
      if (omits_chip(name)) short_names.push_back(is_named(name));
    }
    parts["untuned_match"] = matches.front();
    parts["matches"] = fmt::to_string(fmt::join(matches, ", "));
    parts["is_tuned_without_chip"] =
        short_names.empty()
            ? std::string(code_.truth(false))
            : fmt::to_string(fmt::join(short_names, fmt::format(" {} ", code_.syntax().notation.logical_or)));
    parts["words"] = flag(trees_.needs_kinds() || !related_.empty());
    parts["versions"] = flag(
        std::ranges::any_of(model_.device_names(), [](const std::string& name) { return name.ends_with("...)"); }));
    parts["relatives"] = flag(has_relatives_);
    parts["adreno"] = flag(std::ranges::any_of(model_.selectors, [](const TunedTree& selector) {
      const Chip* chip = chip_of(selector.device.name);
      return has_any_word(selector.device.name, {"ADRENO"}) || (chip != nullptr && chip->brand == "Adreno");
    }));
    parts["version_name"] = parts["adreno"].empty() ? "/*version*/" : "version";
    parts["and_kind"] = trees_.needs_kinds() ? ", detail::kind_of(name)" : "";
    return parts;
  }

 private:
  [[nodiscard]] std::string match_text(Match match) const {
    return code_.constant(code_.syntax().match, name_of(match));
  }

  [[nodiscard]] std::string is_named(const std::string& name) const {
    return code_.spell("@p@is_named(name, {})", code_.syntax().literal(name));
  }

  [[nodiscard]] std::vector<std::string> word_tests(const WordPatterns& words) const {
    std::vector<std::string> tests;
    for (const std::string& word : words) tests.push_back(code_.spell("@p@has_word(name, \"{}\")", word));
    return tests;
  }

  /// Devices that go the same way share a number.
  std::string number_of(const Route& route, const std::string& name) {
    auto found = std::ranges::find(routes_, route, &NamedRoute::first);
    if (found == routes_.end()) found = routes_.insert(found, {route, {}});
    if (found->second.empty() || route.match != Match::device) found->second.push_back(name);
    return std::to_string(found - routes_.begin());
  }

  /// Neighbours that go the same way share a statement.
  void write_chips(std::span<const Chip* const> of_brand) {
    std::vector<std::pair<std::string, std::vector<std::string>>> by_route;
    for (const Chip* chip : of_brand) {
      const std::string number = number_of(route_for(model_, "", chip), chip->name);
      if (by_route.empty() || by_route.back().first != number) by_route.push_back({number, {}});
      for (const WordPatterns& spelling : chip->spellings) {
        by_route.back().second.push_back(
            code_.spell(spelling.size() > 1 ? "({})" : "{}", code_.all_of(word_tests(spelling))));
      }
    }
    code_.open_if(code_.any_of(word_tests(of_brand.front()->brand_words)));
    for (const auto& [number, tests] : by_route) code_.return_if(code_.any_of(tests), number);
    code_.close();
  }

  void write_routes() {
    std::vector<std::string> names = model_.device_names();
    for (const TunedTree& selector : model_.selectors) {
      const std::string& reported = selector.device.reported_name;
      if (!reported.empty() && std::ranges::count(names, reported) == 0) names.push_back(reported);
    }
    for (const std::string& name : names) {
      code_.return_if(is_named(name), number_of(route_for(model_, name, chip_of(name)), name));
    }
    for (auto first = related_.begin(); first != related_.end();) {
      const auto end =
          std::find_if(first, related_.end(), [&](const Chip* chip) { return chip->brand != (*first)->brand; });
      write_chips({first, end});
      first = end;
    }
    code_.return_if("", "-1");
  }

  void write_kinds() {
    for (const DeviceKind& kind : device_kinds()) {
      code_.return_if(code_.any_of(word_tests(kind.words)), code_.constant(code_.syntax().kind, kind.name));
    }
  }

  void write_calls(const std::string& index_test, const Route& route, std::string_view remark) {
    for (const auto& [dtype, destination] : route.destinations) {
      if (destination.selector == nullptr && last_resort(model_, dtype)->is_none()) continue;
      has_relatives_ = has_relatives_ || destination.match == Match::architecture;
      code_.return_if(code_.all_of({index_test, "dtype == " + code_.constant(code_.syntax().dtype, name_of(dtype))}),
                      trees_.call_of(dtype, destination), std::exchange(remark, {}));
    }
  }

  void write_dispatch() {
    for (std::size_t index = 0; index < routes_.size(); ++index) {
      const auto& [route, names] = routes_[index];
      write_calls(fmt::format("target.index == {}", index), route,
                  names.front() + (names.size() > 1 ? " and others" : ""));
    }
    write_calls("target.index < 0", route_for(model_, "", nullptr), {});
    code_.return_if("", code_.spell("@p@no_choice"));
  }

  using NamedRoute = std::pair<Route, std::vector<std::string>>;  // with the devices that take it
  const Model& model_;
  const TreeWriter& trees_;
  Code& code_;
  const std::vector<const Chip*> related_;
  std::vector<NamedRoute> routes_;
  bool has_relatives_ = false;
};

}  // namespace

std::map<std::string_view, std::string> device_parts(const Model& model, const TreeWriter& trees, Code& code) {
  return DeviceWriter(model, trees, code).write();
}

}  // namespace gemmsmith
