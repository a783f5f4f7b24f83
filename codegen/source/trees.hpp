// The choices of a model and its decision trees, as source code.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "codegen/source/code.hpp"
#include "codegen/source/text.hpp"
#include "core/path_facts.hpp"
#include "heuristics/selector/dispatch.hpp"

namespace gemmsmith {

class TreeWriter {
 public:
  /// `taken` are the private names that the rest of the file uses, without their prefix.
  TreeWriter(const Model& model, Code& code, const std::set<std::string>& taken);

  /// For each tuned device and type, its evidence, its choices and its tree.
  void write_trees();
  /// The formulas that the trees call.
  void write_formulas();
  /// The choices for devices without timings.
  void write_generic();

  /// The call that makes the choice for a problem `p` on a `target`.
  [[nodiscard]] std::string call_of(DataType dtype, const Route::Destination& destination) const;
  /// Whether a generic choice depends on the kind of device.
  [[nodiscard]] bool needs_kinds() const;

  /// As constants of the language.
  [[nodiscard]] std::vector<std::string> kernel_types() const { return kernel_types_; }
  /// The parameters of all families, and the members of a choice that hold them.
  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& members() const { return members_; }

 private:
  /// A tree's names, with the prefix.
  struct Names {
    std::string scope, tree;
    std::vector<std::string> choices = {}, formulas = {};
  };

  /// A tree, while it is written.
  struct Walk {
    const TunedTree& selector;
    const Names& names;
    std::size_t leaves = 0;  ///< so far
  };

  /// A choice, with what is left to test of its rules. That is empty if nothing is.
  struct Legal {
    std::size_t choice;
    std::string test;
  };

  void write_choice(const std::string& name, const KernelChoice& choice, Match match);
  void write_tree(const TunedTree& selector, const Names& names);
  void write_node(Walk& walk, const Node& node, const PathFacts& facts);
  void write_leaf(Walk& walk, const Leaf& leaf, const PathFacts& facts);
  void write_generic(DataType dtype, std::map<std::string, std::string>& written);
  void write_scope_line(Syntax::Pattern pattern, const std::string& scope);
  [[nodiscard]] std::vector<Legal> legal_in_turn(const Tree& tree, const std::vector<std::size_t>& choices,
                                                 PathFacts& facts, bool are_rivals = false) const;
  [[nodiscard]] std::vector<DataType> generic_types() const;

  const Model& model_;
  Code& code_;
  CppNames global_names_;
  std::vector<std::string> kernel_types_;  ///< in the order of the model's families
  std::vector<std::pair<std::string, std::string>> members_;
  std::vector<Names> names_;  ///< by selector
};

}  // namespace gemmsmith
