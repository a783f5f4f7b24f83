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

// (x, k), (x + 1, k), (x, k + 1) and (x + 1, k + 1) of a slab of floats
INLINE float4 read_block(const __local uchar* slab, const Boxes boxes, const uint x, const uint k) {
  const float2 first = *(const __local float2*)(slab + byte_in_slab(boxes, x, k));
  const float2 second = *(const __local float2*)(slab + byte_in_slab(boxes, x + boxes.along_k, k + !boxes.along_k));
  return boxes.along_k ? (float4)(first.x, second.x, first.y, second.y) : (float4)(first, second);
}

// What tells `wgmma` where an operand is: so many bytes after `first`, in lines of `line` bytes. Its fields count 16.
INLINE ulong descriptor_at(const __local uchar* first, const uint bytes, const uint line, const uint to_eighth_line,
                           const uint to_next_box) {
  const uint start = local_address(first) % (1 << 18) / 16 + bytes / 16, swizzle = 3 - line / 64;
  return upsample(swizzle << 30 | to_eighth_line / 16, (to_next_box / 16 << 16) + start);
}

// That for a slab from (x, k) on.
INLINE ulong descriptor_of(const __local uchar* slab, const Boxes boxes, const uint x, const int k) {
  return descriptor_at(slab + byte_in_slab(boxes, x, 0), byte_in_slab(boxes, 0, k), line_bytes(boxes),
                       8 * line_bytes(boxes), boxes.along_k ? 16 : box_bytes(boxes));
}
