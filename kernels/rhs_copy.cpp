#include "kernels/rhs_copy.hpp"

#include <algorithm>

#include "core/problem.hpp"

namespace gemmsmith {
namespace {

/// Whole cache lines where those add at most an eighth, and otherwise whole loads.
std::int64_t aligned_row(std::int64_t elements, DataType dtype) {
  const Format& format = info(dtype).b;
  const std::int64_t bytes = format.bytes_for(elements);
  const std::int64_t step = bytes >= 8 * kCacheLineBytes ? kCacheLineBytes : kWidestLoadBytes;
  return bytes < step ? elements : format.elements_in((bytes + step - 1) / step * step);
}

}  // namespace

std::optional<std::int64_t> plain_copy_ld(const Kernel& kernel, const Problem& problem, const MatrixLayout& given,
                                          WeightStorage storage) {
  if (!kernel.takes_plain_copy(problem)) return std::nullopt;
  const std::int64_t ld =
      kernel.family().passed_names.contains("ldb") ? aligned_row(problem.n, problem.dtype) : problem.n;
  const bool aligns = storage == WeightStorage::copied && ld != problem.n && ld != given.ld;
  return problem.trans_b || aligns ? std::optional(ld) : std::nullopt;
}

bool is_aligned_by_copy(const Kernel& kernel, const Problem& problem) {
  return !problem.trans_b && plain_copy_ld(kernel, problem, Layout::dense(problem).b, WeightStorage::copied);
}

MatrixLayout compact_b(const Problem& problem, const MatrixLayout& given) {
  const std::int64_t alignment = std::max<std::int64_t>(64, info(problem.dtype).b.block_size);
  const auto at_least = [&](std::int64_t least, std::int64_t like) {
    return least + ((like - least) % alignment + alignment) % alignment;
  };
  const auto [rows, columns] = stored_b(problem);
  const std::int64_t ld = at_least(columns, given.ld);
  return {0, ld, given.stride == 0 ? 0 : at_least(rows * ld, given.stride)};
}

}  // namespace gemmsmith
