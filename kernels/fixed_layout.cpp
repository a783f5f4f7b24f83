#include "kernels/fixed_layout.hpp"

#include <fmt/format.h>

namespace gemmsmith {

const Definitions& dense_layout() {
  static const Definitions dense = [] {
    Definitions names{{"rhs_batches", Expression::variable("b")}};
    for (const OperandNames& each : kOperandNames) {
      names[each.offset] = Expression(0);
      names[each.ld] = parse_expression(fmt::format("{} ? {} : {}", each.is_transposed, each.rows, each.columns));
      names[each.stride] = parse_expression(fmt::format("{} * {}", each.rows, each.columns));
    }
    return names;
  }();
  return dense;
}

FixedLayout fixed_layout(const OperandNames& operand, bool is_transposed, const Expression& rows,
                         const Expression& columns, TemporaryIndex place) {
  // The copy is `width` by `height`, and the matrix in it `w` by `h`.
  const Definitions known{{"width", is_transposed ? rows : columns},
                          {"height", is_transposed ? columns : rows},
                          {"w", Expression::variable(is_transposed ? operand.rows : operand.columns)},
                          {"h", Expression::variable(is_transposed ? operand.columns : operand.rows)},
                          {"turns", parse_expression(fmt::format("{} != {:d}", operand.is_transposed, is_transposed))},
                          {"offset", Expression::variable(operand.offset)},
                          {"ld", Expression::variable(operand.ld)},
                          {"stride", Expression::variable(operand.stride)}};
  const auto of = [&](const std::string& text) { return parse_expression(text, known); };
  const auto numbers = [&](NumberType type, auto... texts) { return Numbers{type, {of(texts)...}}; };
  const std::string differs =
      "turns || width != w || height != h || offset != 0 || ld != width || (b > 1 && stride != width * height)";

  FixedLayout fixed{.copy = {.name = fmt::format("copy_of_{}", operand.name),
                             .width = of(fmt::format("({}) ? width : 0", differs)),
                             .height = of("height * b"),
                             .is_image = Expression(0),
                             .copy_of = operand.operand},
                    .stage = Stage(),
                    .names = {{operand.is_transposed, Expression(is_transposed ? 1 : 0)},
                              {operand.offset, Expression(0)},
                              {operand.ld, of("width")},
                              {operand.stride, of("width * height")}}};
  if (operand.operand == Operand::b) fixed.names["rhs_batches"] = of("b");
  Stage& stage = fixed.stage;
  stage.kernel = "copy_matrix";
  stage.defines.push_back({"ELEMENT_BYTES", {of("element_bytes")}});
  stage.local = {Expression(16), Expression(4), Expression(1)};
  stage.when = of(differs);
  stage.reusable = operand.operand == Operand::b;
  stage.is_copy = true;
  using enum NumberType;
  if (operand.operand == Operand::c) {
    stage.arguments = {place, numbers(int64, "0", "turns ? width : 1", "turns ? 1 : width", "width * height"),
                       Operand::c, numbers(int64, "offset", "ld", "stride"), numbers(int32, "n", "m", "n", "m")};
    stage.global = {of("n"), of("m"), of("b")};
  } else {
    stage.arguments = {operand.operand, numbers(int64, "offset", "turns ? ld : 1", "turns ? 1 : ld", "stride"), place,
                       numbers(int64, "0", "width", "width * height"), numbers(int32, "w", "h", "width", "height")};
    stage.global = {of("width"), of("height"), of("b")};
  }
  return fixed;
}

}  // namespace gemmsmith
