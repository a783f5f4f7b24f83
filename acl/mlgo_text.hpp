// The .mlgo file, from which Arm Compute Library and Arm NN load their heuristics. For each GPU and data type, one
// tree chooses the kernel, and one for each kernel its block sizes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "acl/leaf.hpp"
#include "heuristics/selector/decision_tree.hpp"

namespace gemmsmith {

inline constexpr std::size_t kMostMlgoTrees = 100;

struct MlgoTest {
  std::string feature;  ///< m, n, k, b, r_mn, r_mk, r_nk, r_mnk or workload
  double threshold = 0;
  std::string op = "<=";
};

struct MlgoLeaf {
  AclLeaf choice = {};   ///< in a tree of kernels, only the kernel counts
  std::size_t line = 0;  ///< of a file that was read
};

using MlgoNode = DecisionTree<MlgoTest, MlgoLeaf>;

struct MlgoTree {
  std::string gpu;
  std::int64_t cores;
  DataType dtype;
  std::optional<AclKernel> kernel;  ///< whose block sizes it chooses; nothing if it chooses the kernel
  MlgoNode root;
};

/// Such as "reshaped-only-rhs".
std::string mlgo_name_of(AclKernel kernel);
/// Of a tree, such as "gemm-type" or "gemm-config-native".
std::string mlgo_kind_of(std::optional<AclKernel> kernel);

std::string mlgo_text(const std::vector<MlgoTree>& trees);

bool is_mlgo(std::string_view text);
/// Throws an InputError with the line. The file's f16 becomes f16_acc16.
std::vector<MlgoTree> parse_mlgo(std::string_view text);

}  // namespace gemmsmith
