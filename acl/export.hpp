// What the two formats for Arm Compute Library share: which of a model's trees are written, and those trees in the
// library's terms.
#pragma once

#include <string>
#include <vector>

#include "acl/decision.hpp"
#include "heuristics/selector/model.hpp"

namespace gemmsmith {

struct AclFile {
  std::string text;
  std::vector<std::string> warnings;  ///< trees that are left out, and what may do harm
};

struct ExportedTree {
  const TunedTree* selector;
  std::string gpu;
  Decision decision;  ///< which asks nothing about transposes, since the library's GEMM has none

  /// Such as "f32 on Mali-G710".
  [[nodiscard]] std::string subject() const;
};

/// One tree for each GPU and type. `named` is the one GPU that they are for; if it is empty,
/// each device is the GPU that `gpu_of` names. `fit_for` is what to advise if the library lacks a kernel.
std::vector<ExportedTree> exported_trees(const Model& model, const std::string& named,
                                         std::string (*gpu_of)(const std::string& device_name),
                                         std::string_view fit_for, std::vector<std::string>& warnings);

/// The same tests, as far as they decide the kernel. The block sizes are left at their defaults.
Decision kernels_of(const Decision& decision);

/// What the problems that another kernel serves get, given the tree for their neighbours.
using GapFiller = Decision (*)(const Decision& neighbours);

/// The same tests, as far as they decide the block sizes of one kernel. It has no leaf if the kernel is never chosen.
Decision blocks_of(const Decision& decision, AclKernel kernel, GapFiller fill = nullptr);

}  // namespace gemmsmith
