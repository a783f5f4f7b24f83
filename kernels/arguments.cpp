#include "kernels/arguments.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>

#include "kernels/fixed_layout.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

const std::map<std::string, Operand>& operands_by_name() {
  static const std::map<std::string, Operand> operands{{"A", Operand::a},
                                                       {"B", Operand::b},
                                                       {"C", Operand::c},
                                                       {"alpha", Operand::alpha},
                                                       {"beta", Operand::beta},
                                                       {"bias", Operand::bias},
                                                       {"requantization", Operand::requantization},
                                                       {"zero_points", Operand::zero_points}};
  return operands;
}

/// The argument lists behind the macros INPUT_PARAMETERS and OUTPUT_PARAMETERS of the common sources. A layout is one
/// vector, since each argument adds to the cost of a launch, whatever its size.
const std::map<std::string, std::vector<Argument>>& argument_groups() {
  const auto layout = [](const char* offset, const char* ld, const char* stride) {
    return Numbers{NumberType::int64,
                   {Expression::variable(offset), Expression::variable(ld), Expression::variable(stride)}};
  };
  using enum Operand;
  static const std::map<std::string, std::vector<Argument>> groups{
      {"@A", {a, layout("a_offset", "lda", "a_stride")}},
      {"@B", {b, layout("b_offset", "ldb", "b_stride")}},
      {"@C", {c, layout("c_offset", "ldc", "c_stride"), alpha, beta, bias, requantization, zero_points}},
      {"@epilogue", {float_bias, residual, channel_scales, scale_and_bounds}}};
  return groups;
}

/// Such as {"int4": [...]} or {"float": 1}.
Argument typed_argument(const JsonField& field, const ArgumentNames& names) {
  static const std::regex whole("u?(int|long)([234]?)|local");
  const std::vector<JsonField> members = field.members();
  if (members.size() != 1) field.fail(R"(expected one type with its value, as in {"long": "m * k"})");
  const JsonField& value = members.front();
  if (value.key() == "float") return static_cast<float>(value.number());
  std::smatch type;
  const std::string key = value.key().substr(0, 16);
  if (!std::regex_match(key, type, whole)) {
    value.fail("unknown type; there are int, long, their vectors of 2 to 4, float, local and image1d");
  }
  Numbers numbers{type[1] == "int"    ? NumberType::int32
                  : type[1] == "long" ? NumberType::int64
                                      : NumberType::local_bytes,
                  {}};
  for (const JsonField& item : type[2].length() > 0 ? value.items() : members) {
    numbers.values.push_back(names.expression(item));
  }
  if (type[2].length() > 0 && type[2] != std::to_string(numbers.values.size())) {
    value.fail(fmt::format("expected {} values", type[2].str()));
  }
  return numbers;
}

void read_argument(const JsonField& field, const ArgumentNames& names, Stage& stage) {
  std::vector<Argument>& arguments = stage.arguments;
  const std::string name = field.json().is_string() ? field.string() : "";
  const auto temporary = std::ranges::find(names.temporaries, name, &Temporary::name);
  if (field.json().is_object()) {
    arguments.push_back(typed_argument(field, names));
  } else if (field.json().is_null()) {
    arguments.emplace_back(nullptr);
  } else if (const auto group = argument_groups().find(name); group != argument_groups().end()) {
    arguments.insert(arguments.end(), group->second.begin(), group->second.end());
    // A kernel with an epilogue of its own has the four parameters that the manual lists.
    if (name == "@epilogue" && stage.source.find("#define EPILOGUE_PARAMETERS") != std::string::npos) {
      arguments.insert(arguments.end(), {Operand::gate, Operand::shifts});
    }
  } else if (operands_by_name().contains(name) && !names.own.contains(name)) {
    arguments.emplace_back(operands_by_name().at(name));
  } else if (temporary != names.temporaries.end()) {
    arguments.emplace_back(TemporaryIndex{static_cast<std::size_t>(temporary - names.temporaries.begin())});
  } else {
    arguments.emplace_back(Numbers{NumberType::int32, {names.expression(field)}});
  }
}

/// Such as {"image1d": "B"}.
void read_image(const JsonField& field, const JsonField& buffer, const ArgumentNames& names, Stage& stage) {
  field.allow_only({"image1d", "channels", "element"});
  const ImageView view{field.find("channels") ? field["channels"].integer(1, 4) : 4,
                       field.find("element") ? field["element"].string() : ""};
  if (view.channels == 3) field["channels"].fail("expected 1, 2 or 4");
  if (!view.element.empty() && std::ranges::count(kImageElements, view.element) == 0) {
    field["element"].fail(fmt::format("expected one of {}", fmt::join(kImageElements, ", ")));
  }
  const std::string name = buffer.string();
  const bool is_operand = std::ranges::count(kOperandNames, name, &OperandNames::name) > 0 && !names.own.contains(name);
  if (!is_operand && std::ranges::count(names.temporaries, name, &Temporary::name) == 0) {
    buffer.fail("expected A, B, C or the name of a temporary");
  }
  stage.images.emplace(stage.arguments.size(), view);
  read_argument(buffer, names, stage);
}

}  // namespace

void read_arguments(const JsonField& list, const ArgumentNames& names, Stage& stage) {
  for (const JsonField& field : list.items()) {
    if (const auto buffer = field.json().is_object() ? field.find("image1d") : std::nullopt) {
      read_image(field, *buffer, names, stage);
    } else {
      read_argument(field, names, stage);
    }
  }
}

}  // namespace gemmsmith
