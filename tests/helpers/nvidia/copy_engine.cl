// Stands in for kernels/families/internal/copy_engine.cl. What the hardware would refuse as misaligned is copied
// wrongly.

INLINE void copy_run(__local uchar* to, const __global uchar* from, const int bytes, const bool exists) {
  for (uint i = 0; i < bytes; ++i) to[i] = exists && (size_t)from % bytes == 0 ? from[i] : 0;
}

INLINE void copy_start_of_run(__local uchar* to, const __global uchar* from, const int bytes) {
  for (int i = 0; i < 16; ++i) to[i] = i < bytes && (size_t)from % 16 == 0 ? from[i] : 0;
}

INLINE uint4 load_start_of_run(const __global uchar* from, const int bytes) {
  uchar run[16];
  for (int i = 0; i < 16; ++i) run[i] = i < bytes && (size_t)from % 16 == 0 ? from[i] : 0;
  return as_uint4(vload16(0, run));
}

typedef struct {
  const __global uchar* first;
  uint row_bytes, rows, batches;
  ulong row_stride, batch_stride;
} Tensor;

typedef struct {
  Tensor tensor;
  int line_bytes, lines;
} __attribute__((aligned(128))) TensorMap;

INLINE void write_tensor_map(__global TensorMap* map, __local TensorMap* draft, const Tensor tensor,
                             const int line_bytes, const int lines) {
  if (get_local_id(0) % 32 != 0) return;
  const bool is_aligned = ((size_t)tensor.first | tensor.row_stride | tensor.batch_stride) % 16 == 0;
  map->tensor = tensor;
  map->line_bytes = line_bytes;
  map->lines = is_aligned && lines <= 256 ? lines : 0;
}

INLINE void copy_bytes(__local void* to, const __global void* from, const uint bytes, __local MBarrier* mbarrier) {
  const bool is_aligned = ((size_t)to | (size_t)from | bytes) % 16 == 0;
  for (uint i = 0; i < bytes; ++i) ((__local uchar*)to)[i] = is_aligned ? ((const __global uchar*)from)[i] : 0;
}

// Null outside the matrix.
INLINE const __global uchar* byte_of_box(const __global TensorMap* map, const uint3 corner, const uint byte) {
  const Tensor t = map->tensor;
  const uint3 at = corner + (uint3)(byte % map->line_bytes, byte / map->line_bytes, 0);
  if (at.x >= t.row_bytes || at.y >= t.rows || at.z >= t.batches) return 0;
  return t.first + at.x + at.y * t.row_stride + at.z * t.batch_stride;
}

INLINE void copy_mapped_box(__local uchar* to, const __global TensorMap* map, const uint3 corner,
                            __local MBarrier* mbarrier) {
  for (uint i = 0; i < map->lines * map->line_bytes; ++i) {
    const __global uchar* from = byte_of_box(map, corner, i);
    to[swizzled_byte(i, map->line_bytes)] = from != 0 ? *from : 0;
  }
}

INLINE void store_mapped_box(const __global TensorMap* map, const uint3 corner, const __local uchar* from) {
  for (uint i = 0; i < map->lines * map->line_bytes; ++i) {
    __global uchar* to = (__global uchar*)byte_of_box(map, corner, i);
    if (to != 0) *to = from[swizzled_byte(i, map->line_bytes)];
  }
}

#define AWAIT_STORED_BOXES(pending)

#define expect_runs(mbarrier)
#define await_runs()

#define expect_bytes(mbarrier, bytes)

// Only the item that starts a copy waits for a map.
#undef await_phase
#define await_phase(mbarrier, phase)
