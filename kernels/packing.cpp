#include "kernels/packing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <fmt/ranges.h>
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
    form += stage->options;
    for (const Define& define : stage->defines) form += fmt::format(" {}={}", define.name, fmt::join(define.text, "$"));
    std::ranges::for_each(stage->compiled_values(), add);
    std::ranges::for_each(stage->global, add);
    for (const Argument& argument : stage->arguments) {
      if (const auto* numbers = std::get_if<Numbers>(&argument)) std::ranges::for_each(numbers->values, add);
      if (const auto* real = std::get_if<float>(&argument)) form += fmt::format(" {}", *real);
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
