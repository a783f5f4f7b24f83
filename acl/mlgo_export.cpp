#include "acl/mlgo_export.hpp"

#include <algorithm>

#include "acl/fit_target.hpp"
#include "acl/gpus.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

MlgoNode mlgo_node(const Decision& decision) {
  if (decision.leaf) return {{*decision.leaf}};
  const auto test = mlgo_test(decision.test);
  if (!test) {
    throw InputError("the test {} cannot be written in an .mlgo file; `fit --for mlgo` makes none such",
                     decision.test.text());
  }
  return {{}, *test, {mlgo_node(decision.children[0]), mlgo_node(decision.children[1])}};
}

bool has_image(const Decision& decision) { return std::ranges::any_of(leaves_of(decision), &AclLeaf::export_to_image); }

/// Where another kernel is chosen, only the native kernel reads the tree of reshaped_only_rhs, and it has no images.
Decision without_image(const Decision& neighbours) {
  if (!has_image(neighbours)) return neighbours;
  AclLeaf leaf = leaves_of(neighbours).front();
  leaf.export_to_image = false;
  return {leaf};
}

void add_trees(const ExportedTree& tree, std::vector<MlgoTree>& trees) {
  const DataType dtype = tree.selector->dtype;
  for (const AclLeaf& leaf : leaves_of(tree.decision)) {
    if (mlgo_can_choose(leaf, dtype)) continue;
    throw InputError("Arm Compute Library cannot run {} from an .mlgo file; use `fit --for mlgo`",
                     name_of(leaf.kernel));
  }
  const auto add = [&](std::optional<AclKernel> kernel, const Decision& decision) {
    trees.push_back(
        {tree.gpu, std::max<std::int64_t>(tree.selector->device.compute_units, 1), dtype, kernel, mlgo_node(decision)});
  };
  add(std::nullopt, kernels_of(tree.decision));
  for (const AclKernel kernel : {AclKernel::native, AclKernel::only_rhs, AclKernel::reshaped}) {
    Decision blocks = blocks_of(tree.decision, kernel, without_image);
    // Without this tree, the native float kernel would take one element at a time.
    if (blocks == Decision() && kernel == AclKernel::only_rhs) {
      blocks = {acl_leaf(mlgo_target().generic->config, dtype)};
    }
    if (blocks != Decision()) add(kernel, blocks);
  }
}

void add_warnings(const ExportedTree& tree, bool is_named, std::vector<std::string>& warnings) {
  if (has_image(blocks_of(tree.decision, AclKernel::only_rhs))) {
    warnings.push_back(fmt::format(
        "{} has images in reshaped_only_rhs, which fail for a B that the application marks as not constant. If it has "
        "such a B, tune a shape with rhs_constant off, and `fit --for mlgo` leaves them out",
        tree.subject()));
  }
  if (!is_named && is_later_fifth_generation(tree.selector->device.name)) {
    warnings.push_back(fmt::format("{} is written for '{}', as release 24.11 calls it; later releases call it '{}'",
                                   tree.subject(), tree.gpu, kFifthGeneration));
  }
}

}  // namespace

AclFile mlgo_file(const Model& model, const std::string& target) {
  AclFile file;
  std::vector<MlgoTree> trees;
  for (const ExportedTree& tree : exported_trees(model, target, acl_gpu_of, "mlgo", file.warnings)) {
    located(tree.subject(), [&] { add_trees(tree, trees); });
    add_warnings(tree, !target.empty(), file.warnings);
  }
  if (trees.size() > kMostMlgoTrees) {
    throw InputError("that would be {} trees, and the library reads {}; give --mlgo-target", trees.size(),
                     kMostMlgoTrees);
  }
  if (trees.front().gpu == kFifthGeneration) {
    file.warnings.emplace_back(
        "the parser of release 24.11 rejects a GPU's name that starts with a digit. Check that your release loads this "
        "file, or use --format acl");
  }
  file.text = mlgo_text(trees);
  return file;
}

}  // namespace gemmsmith
