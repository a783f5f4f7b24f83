#include "heuristics/selector/generic.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/expression_text.hpp"
#include "kernels/catalog.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_generic_rules();

namespace {

GenericRule read_rule(const Json& rule) {
  return {parse_expression(rule.at("when").get<std::string>()),
          KernelChoice::untuned(Catalog::builtin().config_of(rule.at("config").get<std::string>()))};
}

/// And not the user's fallback, or none.
bool has_our_generic(const Model& model) {
  return model.generic.config.family == generic_choice(DataType::f32).config.family;
}

bool has_family_of(const Model& model, const Config& config, bool must_be_tuned = false) {
  return std::ranges::any_of(model.families, [&](const FamilyOutline& family) {
    const auto is_named = [&](const auto& parameter) {
      return std::ranges::count(family.parameters, parameter.first) > 0;
    };
    return family.name == config.family && !(must_be_tuned && family.revisions.empty()) &&
           std::ranges::all_of(config.parameters, is_named);
  });
}

}  // namespace

const std::vector<DeviceKind>& device_kinds() {
  static const std::vector<DeviceKind> all = [] {
    std::vector<DeviceKind> kinds;
    for (const Json& entry : parse_json(embedded_generic_rules().front().content)) {
      DeviceKind& kind = kinds.emplace_back(DeviceKind{entry.at("kind"), {}, {}});
      for (const Json& word : entry.at("words")) kind.words.push_back(upper_case(word));
      for (const Json& rule : entry.at("rules")) kind.rules.push_back(read_rule(rule));
    }
    return kinds;
  }();
  return all;
}

const DeviceKind& kind_of(std::string_view device_name) {
  return *std::ranges::find_if(device_kinds(), [&](const DeviceKind& kind) {
    return kind.words.empty() || has_any_word(device_name, kind.words);
  });
}

const KernelChoice& generic_choice(DataType dtype) {
  static const std::array choices{KernelChoice::untuned("native"), KernelChoice::untuned("block_quantized")};
  return choices.at(has_block_weights(dtype) ? 1 : 0);
}

const KernelChoice& scalar_choice() {
  static const KernelChoice choice = KernelChoice::untuned("scalar");
  return choice;
}

const KernelChoice* last_resort(const Model& model, DataType dtype) {
  if (!has_block_weights(dtype) || !has_our_generic(model)) return &model.generic;
  return has_family_of(model, generic_choice(dtype).config) ? &generic_choice(dtype) : nullptr;
}

std::vector<const GenericRule*> generic_rules(const Model& model, const DeviceKind& kind, DataType dtype) {
  std::vector<const GenericRule*> rules;
  if (!has_our_generic(model)) return rules;
  for (const GenericRule& rule : kind.rules) {
    const Config& config = rule.choice.config;
    if (!Catalog::builtin().at(config.family).dtypes.contains(dtype) || !has_family_of(model, config, true)) continue;
    rules.push_back(&rule);
    if (rule.when.constant()) break;
  }
  return rules;
}

}  // namespace gemmsmith
