#include "core/variables.hpp"

#include <algorithm>
#include <charconv>

#include "core/problem_fields.hpp"

namespace gemmsmith {

namespace {

/// 550 for "550.54.15"; 0 for other vendors, and if the version is unknown.
std::int64_t nvidia_driver_of(const Device& device) {
  std::int32_t branch = 0;
  if (device.nvidia_sm > 0) std::from_chars(device.driver.data(), device.driver.data() + device.driver.size(), branch);
  return branch;
}

}  // namespace

Scope device_scope(const Device& device, DataType dtype) {
  return {{"is_cpu", device.is_cpu()},
          {"compute_units", device.compute_units},
          {"max_work_group_size", device.max_work_group_size},
          {"local_memory", device.local_memory},
          {"image_max_width", device.image_max_width},
          {"image_max_height", device.image_max_height},
          {"vector_width", device.vector_width},
          {"cpu_vnni", device.cpu_vnni},
          {"nvidia_sm", device.nvidia_sm},
          {"nvidia_driver", nvidia_driver_of(device)},
          {"element_bytes", info(dtype).a.bytes_for(1)},
          {"sum_bytes", info(dtype).accumulator.bytes_for(1)},
          {"quantized", is_quantized(dtype)},
          {"quant_bits", info(dtype).b.quant_bits()},
          {"quant_block", info(dtype).b.block_size}};
}

Scope problem_scope(const Problem& problem) {
  Scope scope;
  for (const ProblemField& field : kProblemFields) {
    if (field.is_variable()) scope.emplace(field.name, field.get(problem));
  }
  return scope;
}

bool is_size(std::string_view name) {
  return std::ranges::any_of(kProblemFields, [&](const ProblemField& field) {
    return field.kind() == ProblemField::Kind::size && field.name == name;
  });
}

Scope layout_scope(const Problem& problem, const Layout& layout) {
  return {{"a_offset", layout.a.offset}, {"lda", layout.a.ld},
          {"a_stride", layout.a.stride}, {"b_offset", layout.b.offset},
          {"ldb", layout.b.ld},          {"b_stride", layout.b.stride},
          {"c_offset", layout.c.offset}, {"ldc", layout.c.ld},
          {"c_stride", layout.c.stride}, {"rhs_batches", layout.b.stride == 0 ? 1 : problem.b}};
}

}  // namespace gemmsmith
