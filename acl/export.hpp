// What the formats for Arm Compute Library share: which of a model's trees are written, and those trees in the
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

using GpuNaming = std::string (*)(const std::string& device_name);

/// One tree for each GPU and type, without its decision. `named` is the one GPU that they are for; if it is empty, each
/// device is the GPU that `gpu_of` names.
std::vector<ExportedTree> served_trees(const Model& model, const std::string& named, GpuNaming gpu_of,
                                       std::vector<std::string>& warnings);

/// The same with their decisions. `fit_for` is what to advise if the library's GEMM lacks a kernel.
std::vector<ExportedTree> exported_trees(const Model& model, const std::string& named, GpuNaming gpu_of,
                                         std::string_view fit_for, std::vector<std::string>& warnings);

/// A device as a part of a function's name, such as "G710".
std::string gpu_in_names(const std::string& device_name);

/// Comments that say which timings a tree came from.
std::string provenance(const TunedTree& selector);

/// The same tests, as far as they decide the kernel. The block sizes are left at their defaults.
Decision kernels_of(const Decision& decision);

/// What the problems that another kernel serves get, given the tree for their neighbours.
using GapFiller = Decision (*)(const Decision& neighbours);

/// The same tests, as far as they decide the block sizes of one kernel. It has no leaf if the kernel is never chosen.
Decision blocks_of(const Decision& decision, AclKernel kernel, GapFiller fill = nullptr);

}  // namespace gemmsmith
