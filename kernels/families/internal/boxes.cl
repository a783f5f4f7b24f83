// How a slab of A or B lies in local memory. It has 128 bytes along K, and `width` rows of A or columns of B. It is cut
// into boxes, whose lines run the way that the matrix is stored:
//
//   along k:  one box of `width` lines, each of 128 bytes
//   along x:  boxes of SLAB_K lines, each of 128, 64 or 32 bytes, which is the longest that divides the width
//
// The 16-byte pieces of a line are swizzled as the copy engine and `wgmma` define it, which spreads a column over all
// banks.

#define SLAB_LINE_BYTES 128
#define SLAB_K (SLAB_LINE_BYTES / ELEMENT_BYTES)

typedef struct {
  int width;
  int along_k;
} Boxes;

INLINE int slab_bytes(const Boxes boxes) { return boxes.width * SLAB_LINE_BYTES; }
INLINE int lines_in_box(const Boxes boxes) { return boxes.along_k ? boxes.width : SLAB_K; }

INLINE int line_bytes(const Boxes boxes) {
  const int bytes = boxes.width * ELEMENT_BYTES;
  return boxes.along_k || bytes % 128 == 0 ? 128 : bytes % 64 == 0 ? 64 : 32;
}

INLINE int box_bytes(const Boxes boxes) { return lines_in_box(boxes) * line_bytes(boxes); }
INLINE int box_count(const Boxes boxes) { return slab_bytes(boxes) / box_bytes(boxes); }
INLINE uint swizzled(const Boxes boxes, const uint byte) { return byte ^ (byte >> 3 & (line_bytes(boxes) - 16)); }

INLINE uint byte_in_slab(const Boxes boxes, const uint x, const uint k) {
  const uint line = line_bytes(boxes), along = (boxes.along_k ? k : x) * ELEMENT_BYTES;
  return along / line * box_bytes(boxes) + swizzled(boxes, (boxes.along_k ? x : k) * line + along % line);
}

// The rest is how the LOADERS items of a work-group copy a slab, where the copy engine does not.
#define LOADERS 128

// The part of a matrix from the corner of a slab on, in bytes.
typedef struct {
  const __global uchar* corner;
  size_t line_stride, element_stride;
  int lines, bytes;  // that exist
} Source;

INLINE uint gather_elements(const __global uchar* from, const size_t stride, const int valid) {
  uint word = 0;
  UNROLL for (int byte = 0; byte < 4; byte += ELEMENT_BYTES, from += stride) {
    if (byte < valid) word |= (QUANTIZED ? *from : *(const __global ushort*)from) << 8 * byte;
  }
  return word;
}

// Neighbouring items take neighbouring runs of `run` bytes, and COPY moves one. Only the usual case is unrolled in
// full.
#define COPY_RUNS(run, unroll_boxes, unroll_turns, COPY)                                                    \
  {                                                                                                         \
    const uint runs_in_line = line_bytes(boxes) / run, lines_in_turn = LOADERS / runs_in_line;              \
    const int line = item / runs_in_line;                                                                   \
    unroll_boxes for (int box = 0; box < box_count(boxes); ++box) {                                         \
      const int byte = box * line_bytes(boxes) + item % runs_in_line * run;                                 \
      const int in_line = clamp(source.bytes - byte, 0, run);                                               \
      const __global uchar* from =                                                                          \
          source.corner + line * source.line_stride + byte / ELEMENT_BYTES * source.element_stride;         \
      unroll_turns for (uint turn = 0; turn < lines_in_box(boxes) / lines_in_turn; ++turn) {                \
        const uint done = turn * LOADERS * run,                                                             \
                   valid = (int)(turn * lines_in_turn) < source.lines - line ? in_line : 0;                 \
        __local uchar* to =                                                                                 \
            slab + swizzled(boxes, done % 1024 + item * run) + box * box_bytes(boxes) + done / 1024 * 1024; \
        COPY;                                                                                               \
        from += lines_in_turn * source.line_stride;                                                         \
      }                                                                                                     \
    }                                                                                                       \
  }

// In the longest runs that the alignment allows. Zeros stand in for whatever lies outside the matrix.
INLINE void copy_slab(__local uchar* slab, const Boxes boxes, const Input in, const uint x, const uint k,
                      const uint depth) {
  const bool is_as_stored = boxes.along_k == in.k_contiguous;
  const uint misalignment = is_as_stored ? (size_t)in.data | in.ld * ELEMENT_BYTES : 1;
  const int x_left = min(in.extent - x, (uint)boxes.width), k_left = min(depth - k, (uint)SLAB_K);
  const Source source = {(const __global uchar*)address(in, x, k), (is_as_stored ? in.ld : 1) * ELEMENT_BYTES,
                         (is_as_stored ? 1 : in.ld) * ELEMENT_BYTES, boxes.along_k ? x_left : k_left,
                         (boxes.along_k ? k_left : x_left) * ELEMENT_BYTES};
  uint item = get_local_id(0);
  if (misalignment % 16 == 0) {
    COPY_RUNS(16, UNROLL, UNROLL, copy_run(to, from, 16, valid));
    return;
  }
  item = opaque(item);
  if (misalignment % 8 == 0) {
    COPY_RUNS(8, UNROLL_BY(1), UNROLL_BY(2), copy_run(to, from, 8, valid));
  } else if (misalignment % 4 == 0 || ELEMENT_BYTES == 4) {
    COPY_RUNS(4, UNROLL_BY(1), UNROLL_BY(4), copy_run(to, from, 4, valid));
  } else {
    COPY_RUNS(4, UNROLL_BY(1), UNROLL_BY(8), *(__local uint*)to = gather_elements(from, source.element_stride, valid));
  }
}
