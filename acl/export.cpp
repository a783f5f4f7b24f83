#include "acl/export.hpp"

#include <algorithm>

#include "acl/gpus.hpp"
#include "codegen/source/text.hpp"
#include "heuristics/selector/dispatch.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

/// All of the model's trees; or, for a named target, those of the devices that it would dispatch to.
std::vector<const TunedTree*> selectors_for(const Model& model, const std::string& target) {
  std::vector<const TunedTree*> selectors;
  for (const TunedTree& selector : model.selectors) {
    const std::string& device = selector.device.name;
    const bool is_target =
        acl_gpu_of(device) == target || (target == kFifthGeneration && is_later_fifth_generation(device));
    if (target.empty() || model.device_names().size() == 1 || is_target) selectors.push_back(&selector);
  }
  if (selectors.empty()) {
    for (const auto& [dtype, destination] : route_for(model, "", typical_chip(target)).destinations) {
      if (destination.selector != nullptr) selectors.push_back(destination.selector);
    }
  }
  if (selectors.empty()) {
    throw InputError("none of the model's devices is a {} or of its architecture:\n  {}", target,
                     fmt::join(model.device_names(), "\n  "));
  }
  // The library's f16 kernels accumulate in half precision.
  std::ranges::stable_partition(selectors, [](const TunedTree* selector) { return selector->dtype != DataType::f16; });
  return selectors;
}

Decision decision_at(const TunedTree& selector, const Node& node, const PathFacts& facts, std::string_view fit_for) {
  const Tree& tree = selector.tree;
  const auto subtree = [&](std::size_t side) -> Subtree {
    return [&, side](const PathFacts& more) { return decision_at(selector, node.children[side], more, fit_for); };
  };
  const auto leaf = [&](std::size_t choice) -> Subtree {
    return [&, choice](const PathFacts& /*more*/) -> Decision {
      const Config& config = tree.choices[choice].config;
      if (const auto found = acl_leaf(config, selector.dtype)) return {found};
      if (config.family == kMatMulFamily) throw InputError("{} is CLMatMul's; use --format acl-matmul", config.family);
      if (config.text.empty()) throw InputError("some problems have no choice; use `fit --for {}`", fit_for);
      if (config.family == "acl_stock") throw InputError("some leaves are none that the library can run");
      throw InputError("Arm Compute Library cannot run '{}'; use `fit --for {}`", config.text, fit_for);
    };
  };
  const Scope upright{{"trans_a", 0}, {"trans_b", 0}};
  if (!node.is_leaf()) return decide(node.test.substitute(upright), facts, subtree(0), subtree(1));
  if (node.leaf.predicts() && tree.choices[node.leaf.contenders.front()].config.family != kMatMulFamily) {
    throw InputError("the tree chooses by predicted time, which the format cannot; use `fit --for {}`", fit_for);
  }
  const std::vector<std::size_t> in_turn = node.leaf.all();
  Subtree first_legal = leaf(in_turn.back());
  for (auto choice = in_turn.rbegin() + 1; choice != in_turn.rend(); ++choice) {
    first_legal = [guard = tree.choices[*choice].guard.substitute(upright), yes = leaf(*choice),
                   no = std::move(first_legal)](const PathFacts& more) { return decide(guard, more, yes, no); };
  }
  return first_legal(facts);
}

/// A table from elsewhere may hold the library's own timings under our families' names.
bool is_tuned_on_our_kernels(const Model& model, const TunedTree& selector) {
  return std::ranges::any_of(model.families, [&](const FamilyOutline& family) {
    const auto is_measured_here = [](const std::string& revision) { return revision != kImportedRevision; };
    const auto is_of_it = [&](const KernelChoice& choice) { return choice.config.family == family.name; };
    return !is_acl_family(family.name) && std::ranges::any_of(family.revisions, is_measured_here) &&
           std::ranges::any_of(selector.tree.choices, is_of_it);
  });
}

}  // namespace

std::string ExportedTree::subject() const {
  return fmt::format("{} on {}", name_of(selector->dtype), selector->device.name);
}

std::vector<ExportedTree> served_trees(const Model& model, const std::string& named, GpuNaming gpu_of,
                                       std::vector<std::string>& warnings) {
  const std::string target = named.empty() ? named : parse_acl_gpu(named);
  std::vector<ExportedTree> trees;
  for (const TunedTree* selector : selectors_for(model, target)) {
    ExportedTree tree{selector, target.empty() ? gpu_of(selector->device.name) : target, {}};
    const auto type = acl_type_name(selector->dtype);
    const auto earlier = std::ranges::find_if(trees, [&](const ExportedTree& other) {
      return other.gpu == tree.gpu && acl_type_name(other.selector->dtype) == type;
    });
    if (!type) {
      warnings.push_back(fmt::format("{} is left out: the format has only f32, f16 and qasymm8", tree.subject()));
    } else if (earlier == trees.end()) {
      trees.push_back(std::move(tree));
    } else if (!model.is_of_library()) {
      warnings.push_back(fmt::format("{} is left out: {} already serves {} in {}", tree.subject(), earlier->subject(),
                                     tree.gpu, *type));
    }
  }
  if (trees.empty()) throw InputError("the model has no tree in f32, f16 or qasymm8, the only types of the format");
  return trees;
}

std::vector<ExportedTree> exported_trees(const Model& model, const std::string& named, GpuNaming gpu_of,
                                         std::string_view fit_for, std::vector<std::string>& warnings) {
  std::vector<ExportedTree> trees = served_trees(model, named, gpu_of, warnings);
  for (ExportedTree& tree : trees) {
    tree.decision =
        located(tree.subject(), [&] { return decision_at(*tree.selector, tree.selector->tree.root, {}, fit_for); });
    if (!is_tuned_on_our_kernels(model, *tree.selector)) continue;
    warnings.push_back(
        fmt::format("{} was timed on gemmsmith's own kernels, and may make Arm Compute Library slower than its "
                    "defaults. To tune the library's kernels, give `tune` --family acl_reshaped_only_rhs,acl_reshaped",
                    tree.subject()));
  }
  return trees;
}

std::string gpu_in_names(const std::string& device_name) {
  const Chip* chip = chip_of(device_name);
  return chip != nullptr && chip->is_mali() ? chip->name : fmt::to_string(fmt::join(words_of(device_name), "_"));
}

std::string provenance(const TunedTree& selector) {
  const Evidence& evidence = selector.evidence;
  std::string text;
  if (evidence.measurements > 0) {
    text += cpp_comment(fmt::format("Fitted on {} of {} on {}{}.", counted(evidence.measurements, "measurement"),
                                    counted(evidence.shapes, "shape"), selector.device.name,
                                    selector.device.driver.empty() ? "" : ", driver " + selector.device.driver));
    text +=
        cpp_comment(fmt::format("Digest of the timings: {}{}{}.", evidence.digest,
                                evidence.method ? "; timed on " + evidence.method->text() : "",
                                evidence.verdict ? fmt::format("; verdict: {}", name_of(evidence.verdict->kind)) : ""));
  }
  if (!evidence.origin.empty()) text += cpp_comment("Origin: " + evidence.origin);
  return text;
}

Decision kernels_of(const Decision& decision) {
  if (decision.leaf) return {AclLeaf{decision.leaf->kernel}};
  return branch(decision.test, kernels_of(decision.children[0]), kernels_of(decision.children[1]));
}

Decision blocks_of(const Decision& decision, AclKernel kernel, GapFiller fill) {
  if (decision.leaf) return decision.leaf->kernel == kernel ? decision : Decision();
  std::array sides{blocks_of(decision.children[0], kernel, fill), blocks_of(decision.children[1], kernel, fill)};
  for (std::size_t side = 0; side < sides.size(); ++side) {
    const Decision& other = sides.at(1 - side);
    if (sides.at(side) == Decision() && other != Decision()) sides.at(side) = fill != nullptr ? fill(other) : other;
  }
  return branch(decision.test, sides[0], sides[1]);
}

}  // namespace gemmsmith
