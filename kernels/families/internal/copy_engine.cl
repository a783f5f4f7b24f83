// Hopper's two ways to copy into local memory in the background, as inline PTX. The tests replace this file to run the
// families that use it on any device.

// An item copies a run of 4, 8 or 16 bytes, or writes zeros if the run does not exist.
INLINE void copy_run(__local uchar* to, const __global uchar* from, const int bytes, const bool exists) {
#define COPY_RUN(cache, size)                                                                                       \
  if (bytes == size)                                                                                                \
  asm volatile("{ .reg .pred p; setp.eq.u32 p, %2, 0; cp.async." cache ".shared.global.L2::128B [%0], [%1], " #size \
               ", p; }" ::"r"(local_address(to)),                                                                   \
               "l"(from), "r"((uint)exists))
  COPY_RUN("cg", 16);
  COPY_RUN("ca", 8);
  COPY_RUN("ca", 4);
}

// Of a run of 16 bytes, the first `bytes`, and zeros for the rest.
INLINE void copy_start_of_run(__local uchar* to, const __global uchar* from, const int bytes) {
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(local_address(to)), "l"(from),
               "r"(bytes));
}

// The same into registers, for any number of `bytes`. No page ends within a run.
INLINE uint4 load_start_of_run(const __global uchar* from, const int bytes) {
  const uint4 words = bytes > 0 ? *(const __global uint4*)from : 0;
  return words & ~convert_uint4((ulong4)UINT_MAX << convert_ulong4(8 * clamp(bytes - (int4)(0, 4, 8, 12), 0, 4)));
}

// The mbarrier's phase cannot end before this item's runs have arrived.
INLINE void expect_runs(__local MBarrier* mbarrier) {
  asm volatile("cp.async.mbarrier.arrive.shared::cta.b64 [%0];" ::"r"(local_address(mbarrier)) : "memory");
}

INLINE void await_runs(void) { asm volatile("cp.async.wait_all;" ::: "memory"); }

// The tensor memory accelerator (TMA) copies a whole box of a matrix that a tensor map describes. It swizzles the box's
// lines, and fills what lies outside the matrix with zeros.
typedef struct {
  uint words[32];
} __attribute__((aligned(128))) TensorMap;

// In bytes wherever it is along a row. `first` and both strides must be multiples of 16.
typedef struct {
  const __global uchar* first;
  uint row_bytes, rows, batches;
  ulong row_stride, batch_stride;
} Tensor;

// A whole warp calls this, and any item of the work-group may then use the map. The engine may have cached an older one
// at that address. The fence that drops it takes 0.2 us, and those of several warps add up.
INLINE void write_tensor_map(__global TensorMap* map, __local TensorMap* draft, const Tensor tensor,
                             const int line_bytes, const int lines) {
  draft->words[get_local_id(0) % 32] = 0;
  sync_warp();
#define SET_FIELD(field, type, value) \
  SM_90A "tensormap.replace.tile." field ".shared::cta.b1024." type " [%0], " value ";\n\t"
  if (get_local_id(0) % 32 == 0) {
    // clang-format off
    asm volatile(
        SET_FIELD("global_address", "b64", "%1") SET_FIELD("rank", "b32", "2")
        SET_FIELD("global_dim", "b32", "0, %2") SET_FIELD("global_dim", "b32", "1, %3")
        SET_FIELD("global_dim", "b32", "2, %4")
        SET_FIELD("global_stride", "b64", "0, %5") SET_FIELD("global_stride", "b64", "1, %6")
        SET_FIELD("box_dim", "b32", "0, %7") SET_FIELD("box_dim", "b32", "1, %8") SET_FIELD("box_dim", "b32", "2, 1")
        SET_FIELD("element_stride", "b32", "0, 1") SET_FIELD("element_stride", "b32", "1, 1")
        SET_FIELD("element_stride", "b32", "2, 1")
        SET_FIELD("elemtype", "b32", "0") SET_FIELD("swizzle_mode", "b32", "%9")
        :: "r"(local_address(draft)), "l"(tensor.first), "r"(tensor.row_bytes), "r"(tensor.rows), "r"(tensor.batches),
           "l"(tensor.row_stride), "l"(tensor.batch_stride), "r"(line_bytes), "r"(lines), "n"(line_bytes / 64 + 1)
        : "memory");
    // clang-format on
  }
  sync_warp();
  asm volatile(SM_90A
               "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
               :
               : "l"(map), "r"(local_address(draft))
               : "memory");
  asm volatile(SM_90A "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
}

INLINE void expect_bytes(__local MBarrier* mbarrier, const uint bytes) {
  asm volatile("mbarrier.expect_tx.shared::cta.b64 [%0], %1;" ::"r"(local_address(mbarrier)), "r"(bytes) : "memory");
}

// The engine needs no map for adjacent bytes. Their number and both addresses must be multiples of 16.
INLINE void copy_bytes(__local void* to, const __global void* from, const uint bytes, __local MBarrier* mbarrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :
               : "r"(local_address(to)), "l"(from), "r"(bytes), "r"(local_address(mbarrier))
               : "memory");
}

// `corner` is the byte in the row, the row and the batch.
INLINE void copy_mapped_box(__local uchar* to, const __global TensorMap* map, const uint3 corner,
                            __local MBarrier* mbarrier) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], [%5];"
      :
      : "r"(local_address(to)), "l"(map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(local_address(mbarrier))
      : "memory");
}

// The other way. What lies outside the matrix is left out.
INLINE void store_mapped_box(const __global TensorMap* map, const uint3 corner, const __local uchar* from) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n\t"
      "cp.async.bulk.commit_group;"
      :
      : "l"(map), "r"(corner.x), "r"(corner.y), "r"(corner.z), "r"(local_address(from))
      : "memory");
}

// Until all but the latest `pending` of this item's boxes have been read from local memory.
#define AWAIT_STORED_BOXES(pending) asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(pending) : "memory")
