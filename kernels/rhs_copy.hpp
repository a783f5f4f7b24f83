// The layouts in which a plan keeps its copy of a constant B, for kernels that do not pack it.
#pragma once

#include <optional>

#include "kernels/kernel.hpp"

namespace gemmsmith {

/// The leading dimension of a plain copy of a constant B, if the kernel gains by one: because B is transposed, or
/// because it is to be copied anyway and its rows are not aligned.
std::optional<std::int64_t> plain_copy_ld(const Kernel& kernel, const Problem& problem, const MatrixLayout& given,
                                          WeightStorage storage);

/// Whether the kernel reads a dense B in aligned rows only if B is copied, so that the storage decides what it runs.
bool is_aligned_by_copy(const Kernel& kernel, const Problem& problem);

/// B without its offset and its wide gaps. Rows and batches stay as well aligned as they were, since kernels gain by
/// it.
MatrixLayout compact_b(const Problem& problem, const MatrixLayout& given);

}  // namespace gemmsmith
