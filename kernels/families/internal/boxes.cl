// How a slab of A or B lies in local memory. It has 128 bytes along K, and `width` rows of A or columns of B. It is cut
// into boxes, whose lines run the way that the matrix is stored:
//
//   along k:  one box of `width` lines, each of 128 bytes
//   along x:  boxes of SLAB_K lines, each of 128 bytes, or of 64 if that does not divide the width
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

INLINE int line_bytes(const Boxes boxes) { return boxes.along_k || boxes.width * ELEMENT_BYTES % 128 == 0 ? 128 : 64; }

INLINE int box_bytes(const Boxes boxes) { return lines_in_box(boxes) * line_bytes(boxes); }
INLINE int box_count(const Boxes boxes) { return slab_bytes(boxes) / box_bytes(boxes); }
INLINE uint swizzled(const Boxes boxes, const uint byte) { return byte ^ (byte >> 3 & (line_bytes(boxes) - 16)); }

INLINE uint byte_in_slab(const Boxes boxes, const uint x, const uint k) {
  const uint line = line_bytes(boxes), along = (boxes.along_k ? k : x) * ELEMENT_BYTES;
  return along / line * box_bytes(boxes) + swizzled(boxes, (boxes.along_k ? x : k) * line + along % line);
}

// The rest is how one warp copies a slab, where the copy engine does not.

// The part of a matrix from the corner of a slab on, in bytes.
typedef struct {
  const __global uchar* corner;
  size_t line_stride, element_stride;
  int lines, bytes;  // that exist
} Source;

// In each turn, neighbouring items write neighbouring runs of `run` bytes.
INLINE uint lines_in_turn(const Boxes boxes, const int run) { return 32 * run / line_bytes(boxes); }

INLINE uint place_in_box(const Boxes boxes, const int run, const uint turn, const uint item) {
  const uint done = turn * 32 * run;  // the swizzle repeats after 1024 bytes
  return swizzled(boxes, done % 1024 + item * run) + done / 1024 * 1024;
}

#define COPY_RUNS(run, turns_at_once)                                                                                 \
  UNROLL_BY(1) for (int box = 0; box < box_count(boxes); ++box) {                                                     \
    const int line = item * run / line_bytes(boxes), byte = box * line_bytes(boxes) + item * run % line_bytes(boxes); \
    const int lines_left = byte < source.bytes ? source.lines - line : 0;                                             \
    const __global uchar* from = source.corner + line * source.line_stride + byte;                                    \
    UNROLL_BY(turns_at_once) for (uint turn = 0; turn < box_bytes(boxes) / (32 * run); ++turn) {                      \
      const int lines_done = turn * lines_in_turn(boxes, run);                                                        \
      if (boxes.along_k && lines_done >= source.lines - line) continue;                                               \
      copy_run(slab + box * box_bytes(boxes) + place_in_box(boxes, run, turn, item), from, run,                       \
               lines_done < lines_left);                                                                              \
      from += lines_in_turn(boxes, run) * source.line_stride;                                                         \
    }                                                                                                                 \
  }

// From single elements. Those past an edge are loaded from the edge and then dropped, since without branches the loads
// of many words overlap.
INLINE uint gather_word_at(const Source source, const int line, const int byte) {
  const __global uchar* first = source.corner + min(line, source.lines - 1) * source.line_stride;
  uint word = 0;
  UNROLL for (int at = 0; at < 4; at += ELEMENT_BYTES) {
    const __global uchar* from = first + (uint)min(byte + at, source.bytes - 1) / ELEMENT_BYTES * source.element_stride;
    const uint element = QUANTIZED ? *from : *(const __global ushort*)from;
    word |= element * (byte + at < source.bytes) << 8 * at;
  }
  return word * (line < source.lines);
}

#define WORDS_AT_ONCE (8 * ELEMENT_BYTES)

INLINE void gather_slab(__local uchar* slab, const Boxes boxes, const Source source, const uint item) {
  const uint turns = boxes.along_k ? source.lines : box_bytes(boxes) / 128, line = item * 4 / line_bytes(boxes);
  UNROLL_BY(1) for (int box = 0; box < box_count(boxes); ++box) {
    const int byte = box * line_bytes(boxes) + item * 4 % line_bytes(boxes);
    UNROLL_BY(1) for (uint turn = 0; turn < turns; turn += WORDS_AT_ONCE) {
      uint words[WORDS_AT_ONCE];
      UNROLL for (int i = 0; i < WORDS_AT_ONCE; ++i) {
        words[i] = gather_word_at(source, line + (turn + i) * lines_in_turn(boxes, 4), byte);
      }
      __local uchar* to = slab + box * box_bytes(boxes) + turn * 128;
      UNROLL for (int i = 0; i < WORDS_AT_ONCE; ++i) * (__local uint*)(to + place_in_box(boxes, 4, i, item)) = words[i];
    }
  }
  fence_for_async_proxy();
}

// In the longest runs that are aligned and that no edge cuts. Zeros stand in for what lies past the end of K.
INLINE void copy_slab(__local uchar* slab, const Boxes boxes, Input in, uint x, const uint k, const uint depth) {
  in.ld = opaque(in.ld);
  x = opaque(x);
  const bool is_as_stored = boxes.along_k == in.k_contiguous;
  const int x_left = min(in.extent - x, (uint)boxes.width), k_left = min(depth - k, (uint)SLAB_K);
  const Source source = {(const __global uchar*)address(in, x, k), (is_as_stored ? in.ld : 1) * ELEMENT_BYTES,
                         (is_as_stored ? 1 : in.ld) * ELEMENT_BYTES, boxes.along_k ? x_left : k_left,
                         (boxes.along_k ? k_left : x_left) * ELEMENT_BYTES};
  const uint misalignment = is_as_stored ? (size_t)in.data | source.line_stride | source.bytes : 1;
  const uint item = opaque(get_local_id(0)) % 32;
  if (misalignment % 16 == 0) {
    COPY_RUNS(16, 16);
  } else if (misalignment % 8 == 0) {
    COPY_RUNS(8, 4);
  } else if (misalignment % 4 == 0 || ELEMENT_BYTES == 4) {
    COPY_RUNS(4, 8);
  } else {
    gather_slab(slab, boxes, source, item);
  }
}
