#include "heuristics/selector/included.hpp"

#include <algorithm>

#include "heuristics/selector/model_file.hpp"
#include "support/files.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_models();

const Model& included_model() {
  static const Model model = [] {
    Model all{.families = {}, .selectors = {}, .generic = {}, .serves_every_type = true};
    for (const EmbeddedFile& file : embedded_models()) {
      const Model one = parse_model(file.content);
      all.generic = one.generic;
      std::ranges::copy(one.selectors, std::back_inserter(all.selectors));
      // A family may then be listed twice, with each file's revision.
      std::ranges::copy(one.families, std::back_inserter(all.families));
    }
    return all;
  }();
  return model;
}

}  // namespace gemmsmith
