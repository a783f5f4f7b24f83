#include <fmt/format.h>

#include <algorithm>

#include "acl/mlgo_text.hpp"

namespace gemmsmith {
namespace {

/// The format wants a decimal point, and takes no exponent.
std::string threshold_text(double value) {
  std::string text = fmt::format("{:.21f}", value);
  if (const std::string brief = fmt::format("{}", value); brief.find('e') == std::string::npos) {
    return brief.find('.') == std::string::npos ? brief + ".0" : brief;
  }
  text.erase(std::max(text.find_last_not_of('0'), text.find('.') + 1) + 1);
  return text;
}

std::string leaf_text(const AclLeaf& leaf, const MlgoTree& tree) {
  if (!tree.kernel) return mlgo_name_of(leaf.kernel);
  std::vector<std::int64_t> values;
  for (const auto& parameter : leaf.config().parameters) values.push_back(parameter.second);
  return fmt::format("[{}]", fmt::join(values, ","));
}

/// Numbers the nodes level by level, from 0 at the root.
std::string node_lines(const MlgoTree& tree) {
  std::string lines;
  std::vector<const MlgoNode*> nodes{&tree.root};
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    const auto& [leaf, test, children] = *nodes[id];
    if (children.empty()) {
      lines += fmt::format("l, {}, {}, {}\n", id, mlgo_kind_of(tree.kernel), leaf_text(leaf.choice, tree));
      continue;
    }
    lines += fmt::format("b, {}, var, {}, {}, num, {}, {}, {}\n", id, test.feature, test.op,
                         threshold_text(test.threshold), nodes.size(), nodes.size() + 1);
    for (const MlgoNode& child : children) nodes.push_back(&child);
  }
  return lines;
}

}  // namespace

std::string mlgo_name_of(AclKernel kernel) {
  std::string name(name_of(kernel));
  std::ranges::replace(name, '_', '-');
  return name;
}

std::string mlgo_kind_of(std::optional<AclKernel> kernel) {
  return kernel ? "gemm-config-" + mlgo_name_of(*kernel) : "gemm-type";
}

std::string mlgo_text(const std::vector<MlgoTree>& trees) {
  std::string table;
  std::string bodies;
  for (std::size_t id = 0; id < trees.size(); ++id) {
    const MlgoTree& tree = trees[id];
    table += fmt::format("{}, {}, {}, {}, best-performance, static, {}, [m,n,k,b]\n", id, tree.gpu, tree.cores,
                         acl_type_name(tree.dtype).value(), mlgo_kind_of(tree.kernel));
    bodies += fmt::format("<heuristic, {}>\n{}</heuristic>\n", id, node_lines(tree));
  }
  return fmt::format(
      "<header>\ngemm-version, [1,2,1]\nip-type, gpu\n</header>\n<heuristics-table>\n{}</heuristics-table>\n{}", table,
      bodies);
}

}  // namespace gemmsmith
