// A configuration in the terms of Arm Compute Library: one of its four kernels, with the block sizes.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "core/config.hpp"
#include "core/data_type.hpp"

namespace gemmsmith {

enum class AclKernel { native, only_rhs, reshaped, mmul };

/// The name of our family of that kind, such as "reshaped_only_rhs". The library's own has "acl_" before it.
std::string_view name_of(AclKernel kernel);

/// A member that the kernel lacks keeps its default.
struct AclLeaf {
  AclKernel kernel = AclKernel::only_rhs;
  std::int64_t m0 = 1, n0 = 1, k0 = 1;
  std::int64_t v0 = 1;
  std::int64_t h0 = 1;  ///< 0 for n / n0
  bool interleave_lhs = false, interleave_rhs = false;
  bool transpose_rhs = false;  ///< in `reshaped`, the LHS is transposed otherwise
  bool export_to_image = false;

  bool operator==(const AclLeaf&) const = default;

  /// `values` are those of the family's parameters, which is also the order of an .mlgo file.
  static AclLeaf from_values(AclKernel kernel, const std::vector<std::int64_t>& values);
  /// Of the family that runs the library's own kernel.
  [[nodiscard]] Config config() const;
  /// Whether the library has this kernel. It would silently take its default in place of any other.
  [[nodiscard]] bool exists_in(DataType dtype) const;
};

/// Whether the family runs the library's own kernels.
bool is_acl_family(std::string_view family);

/// Our name for a parameter that may have one of the library's, such as "export_to_cl_image_rhs".
std::string our_parameter_name(const std::string& name);

/// For a configuration of the library's kernels, or of ours of the same kind; nothing if the library has no such
/// kernel. Throws an InputError for a parameter that neither side knows, since leaving it out might change the kernel.
std::optional<AclLeaf> acl_leaf(const Config& config, DataType dtype);

/// The family of CLMatMul's kernels, and the name of its library.
inline constexpr const char* kMatMulFamily = "acl_matmul";

/// M0, N0, K0 and IMG, as in a row of CLMatMul's tables.
using MatMulBlocks = std::array<std::int64_t, 4>;
/// Nothing if the configuration is of another family, or lacks a block size.
std::optional<MatMulBlocks> matmul_blocks(const Config& config);

/// "f32", "f16" or "qasymm8"; nothing for a type that the library keeps no heuristics for.
std::optional<std::string_view> acl_type_name(DataType dtype);

}  // namespace gemmsmith
