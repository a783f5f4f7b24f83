#include "core/variables.hpp"

namespace gemmsmith {

Scope device_scope(const Device& device, DataType dtype) {
  return {{"is_cpu", device.is_cpu()},
          {"compute_units", device.compute_units},
          {"max_work_group_size", device.max_work_group_size},
          {"local_memory", device.local_memory},
          {"image_max_width", device.image_max_width},
          {"image_max_height", device.image_max_height},
          {"vector_width", device.vector_width},
          {"nvidia_sm", device.nvidia_sm},
          {"element_bytes", info(dtype).element_bytes},
          {"sum_bytes", info(dtype).sum_bytes},
          {"quantized", is_quantized(dtype)}};
}

Scope problem_scope(const Problem& problem) {
  return {{"m", problem.m},
          {"n", problem.n},
          {"k", problem.k},
          {"b", problem.b},
          {"trans_a", problem.trans_a},
          {"trans_b", problem.trans_b},
          {"rhs_constant", problem.rhs_constant}};
}

Scope layout_scope(const Problem& problem, const Layout& layout) {
  return {{"a_offset", layout.a.offset}, {"lda", layout.a.ld},
          {"a_stride", layout.a.stride}, {"b_offset", layout.b.offset},
          {"ldb", layout.b.ld},          {"b_stride", layout.b.stride},
          {"c_offset", layout.c.offset}, {"ldc", layout.c.ld},
          {"c_stride", layout.c.stride}, {"rhs_batches", layout.b.stride == 0 ? 1 : problem.b}};
}

}  // namespace gemmsmith
