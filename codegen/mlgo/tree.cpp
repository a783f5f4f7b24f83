#include "codegen/mlgo/tree.hpp"

#include "support/error.hpp"

namespace gemmsmith {
namespace {

constexpr const char* kOnlyRhs = "reshaped-only-rhs";

/// A leaf if it has no children. An empty leaf stands for problems that the tree is never asked about.
struct MlgoNode {
  std::string leaf = {};
  AclTest test = {};
  std::vector<MlgoNode> children = {};

  bool operator==(const MlgoNode&) const = default;
  [[nodiscard]] bool is_empty() const { return leaf.empty() && children.empty(); }
};

/// Gives `yes` where all the tests hold, and leaves them out if they make no difference.
MlgoNode branch(const std::vector<AclTest>& tests, MlgoNode yes, const MlgoNode& no) {
  if (yes.is_empty()) return no;
  if (no.is_empty() || yes == no) return yes;
  for (std::size_t i = tests.size(); i > 0; --i) yes = {"", tests[i - 1], {yes, no}};
  return yes;
}

std::string list_of(const AclLeaf& leaf) { return fmt::format("[{}]", fmt::join(leaf.values, ",")); }

class Translator {
 public:
  explicit Translator(const TunedTree& selector) : tree_(selector.tree) {
    for (const KernelChoice& choice : tree_.choices) {
      const auto leaf = acl_leaf(choice.config, selector.dtype);
      if (!leaf) throw InputError("Arm Compute Library cannot run '{}'; use `fit --for mlgo`", choice.config.text);
      leaves_.push_back(*leaf);
    }
  }

  /// The block sizes of one kernel type; or, for an empty `kind`, the kernel types.
  [[nodiscard]] MlgoNode translate(const std::string& kind, std::size_t index = 0) const {
    const Node& node = tree_.nodes[index];
    if (node.test) return branch(tests_of(*node.test), translate(kind, node.if_true), translate(kind, node.if_false));
    const AclLeaf& preferred = leaves_[node.choice];
    MlgoNode fallback = leaf_of(leaves_[node.fallback], kind);
    // The library may overrule the kernel type, and then asks this tree about problems that no image can hold.
    if (fallback.is_empty() && preferred.kind == kind) {
      AclLeaf in_buffer = preferred;
      if (kind != "native") in_buffer.values.back() = 0;
      fallback = {list_of(in_buffer)};
    }
    return branch(tests_of(tree_.choices[node.choice].guard), leaf_of(preferred, kind), fallback);
  }

 private:
  static MlgoNode leaf_of(const AclLeaf& leaf, const std::string& kind) {
    return {kind.empty() ? leaf.kind : leaf.kind == kind ? list_of(leaf) : ""};
  }

  static std::vector<AclTest> tests_of(const Expression& condition) {
    const auto tests = acl_tests(condition);
    if (!tests) throw InputError("Arm Compute Library cannot test {}; use `fit --for mlgo`", condition.text());
    return *tests;
  }

  const Tree& tree_;
  std::vector<AclLeaf> leaves_;  ///< by choice
};

/// The format wants a decimal point, and takes no exponent.
std::string threshold_text(double value) {
  std::string text = fmt::format("{:.21f}", value);
  if (const std::string brief = fmt::format("{}", value); brief.find('e') == std::string::npos) {
    return brief.find('.') == std::string::npos ? brief + ".0" : brief;
  }
  text.erase(std::max(text.find_last_not_of('0'), text.find('.') + 1) + 1);
  return text;
}

/// Numbers the nodes level by level, from 0 at the root.
std::string lines_of(const MlgoNode& root, const std::string& kind) {
  std::string lines;
  std::vector<const MlgoNode*> nodes{&root};
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    const MlgoNode& node = *nodes[id];
    if (node.children.empty()) {
      lines += fmt::format("l, {}, {}, {}\n", id, kind, node.leaf);
      continue;
    }
    lines += fmt::format("b, {}, var, {}, <=, num, {}, {}, {}\n", id, node.test.feature,
                         threshold_text(node.test.threshold), nodes.size(), nodes.size() + 1);
    for (const MlgoNode& child : node.children) nodes.push_back(&child);
  }
  return lines;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> mlgo_trees(const TunedTree& selector) {
  const Translator translator(selector);
  std::vector<std::pair<std::string, std::string>> trees{
      {"gemm-type", lines_of(translator.translate(""), "gemm-type")}};
  for (const std::string kind : {"native", kOnlyRhs, "reshaped"}) {
    MlgoNode root = translator.translate(kind);
    // The library's native float kernel also takes its block sizes from this tree, so it is always written.
    if (root.is_empty() && kind == kOnlyRhs) root = {list_of(*acl_leaf(acl_generic_choice().config, selector.dtype))};
    if (!root.is_empty()) trees.emplace_back("gemm-config-" + kind, lines_of(root, "gemm-config-" + kind));
  }
  return trees;
}

}  // namespace gemmsmith
