#include "kernels/packing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/files.hpp"

namespace gemmsmith {

std::string packing_of(const Kernel& kernel, const Scope& known) {
  std::string form;
  const auto reduced = [&](const Expression& expression) {
    return expression.substitute(kernel.scope()).substitute(known);
  };
  const auto add = [&](const Expression& expression) { form += ' ' + reduced(expression).text(); };
  for (const Stage* stage : kernel.stages()) {
    if (!stage->reusable || reduced(stage->when).constant() == 0) continue;
    form += fmt::format("\n{} {}", stage->kernel, digest(stage->source));
    add(stage->when);
    for (const auto& [name, value] : stage->defines) form += fmt::format(" {}={}", name, reduced(value).text());
    std::ranges::for_each(stage->global, add);
    for (const Argument& argument : stage->arguments) {
      if (const auto* integer = std::get_if<IntegerArgument>(&argument)) add(integer->value);
      if (const auto* vector = std::get_if<VectorArgument>(&argument)) std::ranges::for_each(*vector, add);
      if (const auto* used = std::get_if<TemporaryIndex>(&argument)) {
        const Temporary& temporary = kernel.family().temporaries[used->index];
        form += fmt::format(" {}:", used->index);
        for (const Expression& each : {temporary.width, temporary.height, temporary.is_image}) add(each);
      }
    }
  }
  return form.empty() ? form : digest(form);
}

}  // namespace gemmsmith
