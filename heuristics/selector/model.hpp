// A fitted model: one decision tree for each device and data type. `query` walks it and the header spells it out.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/timing_method.hpp"
#include "heuristics/selector/cost_formula.hpp"
#include "heuristics/selector/decision_tree.hpp"
#include "heuristics/selector/verification.hpp"
#include "kernels/kernel.hpp"

namespace gemmsmith {

/// A configuration as a selector returns it. The default one is no configuration, and stands where nothing is legal.
struct KernelChoice {
  Config config;
  Expression guard{1};  ///< the problems that it is legal for
  Extent work_group{};  ///< recommended; zeros if there is none
  bool work_group_is_fixed = false;
  bool needs_extension = false;          ///< one that other devices of the architecture may lack
  std::optional<CostFormula> cost = {};  ///< if it contends with others in some leaf

  static KernelChoice of(const Kernel& kernel);
  /// Of a configuration of a built-in family, on a device that nothing is known of.
  static KernelChoice untuned(const Config& config);
  /// Of the first starting point of a built-in family.
  static KernelChoice untuned(const std::string& family_name);
  [[nodiscard]] bool is_none() const { return config.text.empty(); }
  [[nodiscard]] bool is_always_legal() const { return guard.constant() == 1 && !needs_extension; }
  /// The built-in family of that name, or null.
  [[nodiscard]] const Family* builtin_family() const;
};

/// Places among a tree's choices.
struct Leaf {
  /// Of those that are legal, the one with the least predicted time is chosen, and of equals the last.
  std::vector<std::size_t> contenders = {};
  /// If no contender is legal, the first of these that is. Either they or the contenders have one that always is.
  std::vector<std::size_t> fallbacks = {};

  [[nodiscard]] bool predicts() const { return contenders.size() > 1; }
  /// The contenders, and then the fallbacks.
  [[nodiscard]] std::vector<std::size_t> all() const;
};

using Node = DecisionTree<Expression, Leaf>;

/// One test that was made on the way to a choice.
struct Step {
  Expression test;
  bool held;
  bool is_guard;
};

struct Tree {
  static constexpr int kMaxDepth = 32;

  std::vector<KernelChoice> choices;
  Node root = {};

  [[nodiscard]] const Leaf& leaf_for(const Scope& problem, std::vector<Step>* path = nullptr) const;
  /// An index into `choices`.
  [[nodiscard]] std::size_t select(const Problem& problem, std::vector<Step>* path = nullptr,
                                   bool is_tuned_device = true) const;
  /// The same for a problem that has reached the leaf.
  [[nodiscard]] std::size_t choice_in(const Leaf& leaf, const Problem& problem, const Scope& scope,
                                      std::vector<Step>* path = nullptr, bool is_tuned_device = true) const;
  /// Indices into `choices`, each once: the problem's leaf first, and then those that fewer tests part from it.
  [[nodiscard]] std::vector<std::size_t> choices_near(const Problem& problem) const;
  /// Contenders of one leaf, the fastest by its formula first.
  [[nodiscard]] std::vector<std::size_t> by_predicted_time(std::vector<std::size_t> contenders,
                                                           const Problem& problem) const;
  /// Whether some leaf chooses by predicted time.
  [[nodiscard]] bool predicts() const;
  [[nodiscard]] bool needs_extensions() const;
  /// Of its choices, those that are a configuration.
  [[nodiscard]] std::size_t kernel_count() const;
  [[nodiscard]] std::size_t leaf_count() const { return root.leaf_count(); }
};

/// Best measured time over chosen time, across shapes; 1 is perfect.
struct Score {
  double geometric_mean = 0;
  double fifth_percentile = 0;
  double worst = 0;
};

/// A score that was measured on a device, with shapes that the fit never saw.
struct AuditScore {
  std::string domain;  ///< that they were drawn from
  std::size_t shapes = 0;
  Score score = {};
};

/// Whether the timings are good enough to trust a tree.
struct Verdict {
  enum class Kind { good, thin, noisy, poor };

  Kind kind;
  std::string reason;  ///< with what to do about it
};

inline constexpr std::array<std::string_view, 4> kVerdictNames{"good", "thin", "noisy", "poor"};
constexpr std::string_view name_of(Verdict::Kind kind) { return kVerdictNames.at(static_cast<std::size_t>(kind)); }

/// The measured shapes that end in a leaf.
struct LeafEvidence {
  std::size_t shapes = 0;
  double share = 0;  ///< of their best speed that the leaf's choices have, as a geometric mean
};

/// What a tree was fitted on, and how well it does.
struct Evidence {
  std::size_t shapes = 0;         ///< those of the workload that have a time
  std::size_t nearby_shapes = 0;  ///< those that a tuning added
  std::size_t configs = 0;
  std::size_t measurements = 0;
  std::string digest = {};  ///< of the timings

  std::optional<Score> fitted = {};  ///< on the shapes that it was fitted on; none if nothing was compared
  std::size_t failed = 0;            ///< those of them on which its choice failed
  std::optional<Score> held_out = {};
  std::optional<Score> single_held_out = {};  ///< the same for the best single configuration
  std::size_t unmeasured = 0;                 ///< choices of the tree, fitted or held out, without a time

  std::string baseline = {};                    ///< such as "CLBlast 1.5.3"
  std::optional<double> baseline_speedup = {};  ///< on the fitted shapes
  std::size_t baseline_shapes = 0;

  std::string origin = {};  ///< in the words of whoever fitted it

  // A model of release 0.1 has none of these.
  std::optional<Verdict> verdict = {};
  std::optional<TimingMethod> method = {};  ///< none for timings from elsewhere that name none
  std::size_t uncompared_shapes = 0;        ///< of the workload, with one time or none; the scores leave them out
  std::size_t unmeasured_shapes = 0;        ///< those of them with none
  std::optional<double> total_time = {};    ///< the least total time over the tree's, if it was fitted for that

  std::optional<std::size_t> max_packings = {};  ///< if it was fitted with a limit
  std::optional<double> packing_share = {};  ///< then its speed over that of a tree without one, where B is constant

  std::string domain = {};  ///< that the tuning covered beyond the workload's shapes, if any
  std::optional<AuditScore> audit = {};
  std::vector<LeafEvidence> leaves = {};  ///< in the order that a reader meets them; none before release 0.3

  /// The transposes that some of the shapes had.
  bool has_trans_a = false, has_constant_trans_b = false, has_variable_trans_b = false;
  bool has_only_constant_rhs = false;
  /// Those that were timed, the workload's first, if the tree is of a library that builds for each shape. Such a
  /// library may keep its heuristics as a table of shapes.
  std::vector<Problem> problems = {};

  bool is_beyond_limits = false;    ///< on its size, so as to avoid what is illegal or failed; no file has this
  bool is_of_another_tree = false;  ///< since the model was edited; it then has no scores

  /// A gain over the baseline on a few shapes says little of the workload.
  [[nodiscard]] bool is_enough_for_gain(std::size_t timed_shapes) const;
};

struct TunedTree {
  Device device;
  DataType dtype;
  Tree tree;
  Evidence evidence;
  Verification verified = {};
};

/// A family that was tuned, whether or not a tree chose it: its names are in the header either way, so that a refit
/// does not break the code that uses them.
struct FamilyOutline {
  std::string name;
  std::vector<std::string> revisions;
  std::vector<std::string> parameters;
};

struct Model {
  std::vector<FamilyOutline> families;
  std::vector<TunedTree> selectors;
  /// For a device without a tree. Ours is legal on any, except for weights in blocks; see also generic.hpp.
  KernelChoice generic;
  bool serves_every_type = false;  ///< if so, for data types that were not tuned as well; no file has this
  /// Set if the model is another library's own file: the names that the library may have for a device, in order.
  std::vector<std::string> (*library_names)(const std::string& device_name) = nullptr;
  std::set<std::string> warnings = {};  ///< about edited trees, and leaves that such a library would ignore

  /// That of its family, which is added if need be and gets its parameters.
  FamilyOutline& outline_for(const Config& config);
  void add_outlines_for(const std::vector<KernelChoice>& choices);

  /// Each once, in the order of the selectors.
  [[nodiscard]] std::vector<std::string> device_names() const;
  [[nodiscard]] bool is_of_library() const { return library_names != nullptr; }
  /// What the model calls the device: its whole name, unless the model has only a library's name for it, or only the
  /// name that it reports, as a model of release 0.1 has for an Adreno.
  [[nodiscard]] std::string tuned_name(const Device& device) const;
  /// The tree that was tuned for exactly these, or null.
  [[nodiscard]] const TunedTree* selector_for(std::string_view device_name, DataType dtype) const;
};

}  // namespace gemmsmith
