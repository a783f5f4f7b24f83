// Small .mlgo files, as a maintainer would write them by hand.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace gemmsmith::testing {

/// Each tree is its kind, such as "gemm-type", and the lines of its nodes.
inline std::string mlgo_with(const std::vector<std::pair<std::string, std::string>>& trees,
                             const std::string& gpu = "g710", const std::string& type = "f32") {
  std::string table;
  std::string bodies;
  for (std::size_t id = 0; id < trees.size(); ++id) {
    table += fmt::format("{}, {}, 10, {}, best-performance, static, {}, [m,n,k,b]\n", id, gpu, type, trees[id].first);
    bodies += fmt::format("<heuristic, {}>\n{}\n</heuristic>\n", id, trees[id].second);
  }
  return fmt::format(
      "<header>\ngemm-version, [1,2,1]\nip-type, gpu\n</header>\n<heuristics-table>\n{}</heuristics-table>\n{}", table,
      bodies);
}

}  // namespace gemmsmith::testing
