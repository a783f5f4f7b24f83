#include "acl/mlgo_model.hpp"

#include <algorithm>
#include <cmath>

#include "acl/decision.hpp"
#include "acl/gpus.hpp"
#include "acl/mlgo_text.hpp"
#include "core/expression_text.hpp"
#include "heuristics/selector/model_file.hpp"
#include "kernels/catalog.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace gemmsmith {
namespace {

/// A simple fraction that is the same number in single precision, so that 1 / 10 is at most 0.1, as in the library.
std::pair<std::int64_t, std::int64_t> as_fraction(double value) {
  constexpr auto kLargest = static_cast<double>(kMaxDimension);
  std::array<double, 2> top{1, std::floor(std::min(value, kLargest))};
  std::array<double, 2> bottom{0, 1};
  for (double rest = value; static_cast<float>(top[1] / bottom[1]) != static_cast<float>(value);) {
    rest = 1 / (rest - std::floor(rest));
    const double next_top = std::floor(rest) * top[1] + top[0];
    const double next_bottom = std::floor(rest) * bottom[1] + bottom[0];
    if (next_top > kLargest || next_bottom > kLargest) break;
    top = {top[1], next_top};
    bottom = {bottom[1], next_bottom};
  }
  return {static_cast<std::int64_t>(top[1]), static_cast<std::int64_t>(bottom[1])};
}

/// In whole numbers: the feature is at most the threshold, or with `is_strict` less.
Expression below(const std::string& feature, double threshold, bool is_strict) {
  const auto largest_within = [&](double scale) {
    const auto is_within = [&](double count) {
      const auto value = static_cast<float>(count / scale);
      return is_strict ? value < static_cast<float>(threshold) : value <= static_cast<float>(threshold);
    };
    const double nearest = std::round(std::min(threshold * scale, 0x1p62));
    return static_cast<std::int64_t>(nearest) - (is_within(nearest) ? 0 : 1);
  };
  if (feature.size() == 1) return at_most(feature, largest_within(1));
  if (feature == "workload") return parse_expression(fmt::format("m * n <= {} / b", largest_within(20)));
  const auto [top, bottom] = as_fraction(std::max(threshold, 0.0));
  if (top == 0) return Expression(0);
  if (feature == "r_mnk") return parse_expression(fmt::format("m * k <= ({} * n - {:d}) / {}", top, is_strict, bottom));
  return parse_expression(
      fmt::format("{} * {} {} {} * {}", bottom, feature[2], is_strict ? "<" : "<=", top, feature[3]));
}

using FileLeafSubtree = std::function<Decision(const MlgoLeaf&, const PathFacts&)>;

/// Follows the trees of one GPU and type as the library does, its clamps included.
class Interpreter {
 public:
  Interpreter(const std::vector<MlgoTree>& trees, const MlgoTree& of_kernels, std::set<std::string>& warnings)
      : trees_(trees), of_kernels_(of_kernels), warnings_(warnings) {}

  Decision decision() {
    return follow(of_kernels_.root, {},
                  [this](const MlgoLeaf& type, const PathFacts& facts) { return blocks_of(type, facts); });
  }

 private:
  Decision follow(const MlgoNode& node, const PathFacts& facts, const FileLeafSubtree& at_leaf) {
    count_step();
    if (node.is_leaf()) return at_leaf(node.leaf, facts);
    const Subtree yes = [&](const PathFacts& more) { return follow(node.children[0], more, at_leaf); };
    const Subtree no = [&](const PathFacts& more) { return follow(node.children[1], more, at_leaf); };
    const MlgoTest& test = node.test;
    if (test.op[0] == '<') return decide(below(test.feature, test.threshold, test.op == "<"), facts, yes, no);
    if (test.op[0] == '>') return decide(below(test.feature, test.threshold, test.op == ">="), facts, no, yes);
    constexpr double kEqualWithin = 1e-4;
    const Subtree unless_above = [&](const PathFacts& more) {
      return decide(below(test.feature, test.threshold + kEqualWithin, false), more, yes, no);
    };
    return decide(below(test.feature, test.threshold - kEqualWithin, true), facts, no, unless_above);
  }

  Decision blocks_of(const MlgoLeaf& type, const PathFacts& facts) {
    const DataType dtype = of_kernels_.dtype;
    AclKernel kernel = type.choice.kernel;
    if (kernel == (is_quantized(dtype) ? AclKernel::reshaped : AclKernel::native)) {
      warnings_.insert(
          fmt::format("line {}: the library ignores {} in {}, and chooses a kernel itself. That is taken to be "
                      "reshaped-only-rhs, as on most GPUs",
                      type.line, mlgo_name_of(kernel), acl_type_name(dtype).value()));
      kernel = AclKernel::only_rhs;
    }
    const auto tree = std::ranges::find_if(trees_, [&](const MlgoTree& each) {
      return each.gpu == of_kernels_.gpu && each.dtype == dtype && each.kernel == kernel;
    });
    const auto library_default = [&](const MlgoLeaf& node, const std::string& cause) {
      warnings_.insert(fmt::format("line {}: {}, so the library takes its default block sizes", node.line, cause));
      return Decision();
    };
    if (tree == trees_.end()) return library_default(type, "there is no tree " + mlgo_kind_of(kernel));
    return follow(tree->root, facts, [&](const MlgoLeaf& node, const PathFacts& more) {
      return node.choice.exists_in(dtype) ? clamped(node.choice, more)
                                          : library_default(node, "there is no kernel " + node.choice.config().text);
    });
  }

  /// H0 is at most n / n0, V0 at most m / m0, and in the other kernels M0 is at most m.
  Decision clamped(const AclLeaf& leaf, const PathFacts& facts) {
    const auto with_h0 = [&](std::int64_t h0) -> Subtree {
      return [this, leaf, h0](const PathFacts& more) {
        AclLeaf changed = leaf;
        changed.h0 = h0;
        return leaf.kernel == AclKernel::reshaped ? by_rows(changed, &AclLeaf::v0, leaf.m0, 1, leaf.v0, more)
                                                  : by_rows(changed, &AclLeaf::m0, 1, 1, leaf.m0, more);
      };
    };
    return decide(at_most("n", leaf.h0 > 1 ? leaf.h0 * leaf.n0 - 1 : 0), facts, with_h0(0), with_h0(leaf.h0));
  }

  /// Sets the member to m / rows, within the limits.
  Decision by_rows(AclLeaf leaf, std::int64_t AclLeaf::*member, std::int64_t rows, std::int64_t least,
                   std::int64_t most, const PathFacts& facts) {
    count_step();
    leaf.*member = most;
    if (least == most) return {leaf};
    const std::int64_t middle = (least + most) / 2;
    return decide(
        at_most("m", (middle + 1) * rows - 1), facts,
        [&](const PathFacts& more) { return by_rows(leaf, member, rows, least, middle, more); },
        [&](const PathFacts& more) { return by_rows(leaf, member, rows, middle + 1, most, more); });
  }

  void count_step() {
    constexpr std::size_t kMostSteps = 1'000'000;
    if (++steps_ > kMostSteps) {
      throw InputError("the trees for {} are too large to be joined into one", of_kernels_.gpu);
    }
  }

  const std::vector<MlgoTree>& trees_;
  const MlgoTree& of_kernels_;
  std::set<std::string>& warnings_;
  std::size_t steps_ = 0;
};

KernelChoice stock_choice() { return {Catalog::builtin().at("acl_stock").configure({})}; }

/// Adds its leaves to `choices`, whose places by text are in `places`.
Node node_of(const Decision& decision, std::vector<KernelChoice>& choices, std::map<std::string, std::size_t>& places) {
  if (!decision.is_leaf()) {
    Node yes = node_of(decision.children[0], choices, places);
    return Node::branch(decision.test, std::move(yes), node_of(decision.children[1], choices, places));
  }
  const KernelChoice choice = decision.leaf ? KernelChoice{decision.leaf->config()} : stock_choice();
  const auto [place, is_new] = places.emplace(choice.config.text, places.size());
  if (is_new) choices.push_back(choice);
  return {{.contenders = {place->second}}};
}

/// That of later releases comes first.
std::vector<std::string> library_names_of(const std::string& device_name) {
  std::vector<std::string> names{device_name_for(acl_gpu_of(device_name))};
  if (is_later_fifth_generation(device_name)) names.emplace(names.begin(), kFifthGeneration);
  return names;
}

std::vector<FamilyOutline> acl_outlines() {
  std::vector<FamilyOutline> outlines;
  for (const auto& [name, family] : Catalog::builtin().all()) {
    if (!is_acl_family(name)) continue;
    FamilyOutline& outline = outlines.emplace_back(FamilyOutline{name, {}, {}});
    for (const Parameter& parameter : family.parameters) outline.parameters.push_back(parameter.name);
  }
  return outlines;
}

}  // namespace

Model model_from_mlgo(std::string_view text) {
  const std::vector<MlgoTree> trees = parse_mlgo(text);
  Model model{
      .families = acl_outlines(), .selectors = {}, .generic = stock_choice(), .library_names = library_names_of};
  for (const MlgoTree& tree : trees) {
    const auto chooses_its_kernel = [&](const MlgoTree& other) {
      return other.gpu == tree.gpu && other.dtype == tree.dtype && !other.kernel;
    };
    if (std::ranges::none_of(trees, chooses_its_kernel)) {
      throw InputError("has no gemm-type tree for {} in {}, so it does not say which kernel runs", tree.gpu,
                       acl_type_name(tree.dtype).value());
    }
    if (tree.kernel) continue;
    TunedTree selector{
        {.name = device_name_for(tree.gpu), .compute_units = tree.cores}, tree.dtype, {}, {.origin = "an .mlgo file"}};
    std::map<std::string, std::size_t> choices;
    selector.tree.root = node_of(Interpreter(trees, tree, model.warnings).decision(), selector.tree.choices, choices);
    model.selectors.push_back(selector);
    // The file has one name for both.
    if (std::exchange(selector.dtype, DataType::f16) == DataType::f16_acc16) model.selectors.push_back(selector);
  }
  return model;
}

Model read_model_or_mlgo(const std::filesystem::path& path) {
  const std::filesystem::path file = model_file_at(path);
  const std::string text = read_file(file);
  const bool is_for_acl = file.extension() == ".mlgo" || is_mlgo(text);
  return located(file.string(), [&] { return is_for_acl ? model_from_mlgo(text) : parse_model(text); });
}

std::string stand_in_name(const Model& model, const Device& device) {
  const std::vector<std::string> names = model.device_names();
  const std::string name = model.tuned_name(device);
  return model.is_of_library() && std::ranges::count(names, name) == 0 ? names.front() : name;
}

}  // namespace gemmsmith
