// Holds a family against the reference, over seeded random configurations and awkward sizes.
#pragma once

#include "tests/helpers/gemm_case.hpp"
#include "tuner/search/space.hpp"

namespace gemmsmith::testing {

inline constexpr const char* kMatrixUnitFamily = "reshaped_only_rhs_mmul";
inline constexpr std::array kKernelFamilies{"native", "reshaped_only_rhs", "reshaped",        "tiled",
                                            "gemv",   "block_quantized",   kMatrixUnitFamily, "scalar"};

struct Effort {
  int configs_in_f32;
  int configs_in_others;
  int problems;
  std::int64_t largest_size;
  std::int64_t largest_unrolled;  ///< multiply-adds in a loop body, which decide how long a build takes
  std::int64_t largest_k = largest_size;
};

/// Drawn by the rules alone: the hints would keep one device from testing what another prefers.
void check_family(OpenDevice& device, const Family& family, DataType dtype, const Effort& effort,
                  const Filter& is_wanted);

/// On NVIDIA's GPUs each type has a section, so that they can run in parallel.
void check_all_types(OpenDevice& device, const std::string& name, const Effort& effort);

/// `device` is made to look like a large NVIDIA GPU, so that every K is split where the configuration allows.
void check_as_nvidia(OpenDevice& device, const std::string& name, const Effort& effort, const Filter& is_wanted);

/// The copy engine takes only aligned rows, which `awkward_size` seldom gives.
void check_aligned_sizes(OpenDevice& device, const Family& family, int problems);

/// Some blocks have weights far beyond the range of halves, and A is small enough for C to stay within it.
void check_huge_weights(OpenDevice& device, const Family& family, const Config& config, DataType dtype);

}  // namespace gemmsmith::testing
