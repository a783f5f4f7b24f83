// The packed layout, the same for A and B. The matrix is cut into blocks of x0 by K0 and padded with zeros. `group`
// neighbouring strips of blocks share a packed row, and their blocks alternate along it:
//
//   packed row 0:  | x0 k0 | x1 k0 | x0 k1 | x1 k1 | ...      xN kM: strip N, block M along k
//   packed row 1:  | x2 k0 | x3 k0 | x2 k1 | x3 k1 | ...      (group = 2)
//
// A block is stored as lines, which run along k or along x. If `interleaved`, lines alternate instead of whole blocks.

typedef struct {
  int x0;
  int group;
  int interleaved;
  int k_contiguous;
} Packing;

INLINE int line_length(const Packing p) { return p.k_contiguous ? K0 : p.x0; }
// From one line of a block to the next, and from one block of a strip to the next, in elements.
INLINE int line_pitch(const Packing p) { return line_length(p) * (p.interleaved ? p.group : 1); }
INLINE int block_pitch(const Packing p) { return p.x0 * K0 * p.group; }

// Where the first block of a strip lies in the packed matrix, in elements.
typedef struct {
  size_t row;
  uint column;
  size_t offset;
} Strip;

INLINE Strip locate_strip(const Packing p, const uint strip, const uint batch, const uint extent, const uint depth) {
  const size_t row = (size_t)batch * CEIL_DIV(extent, p.x0 * p.group) + strip / p.group;
  const uint column = strip % p.group * (p.interleaved ? line_length(p) : p.x0 * K0);
  const Strip located = {row, column, row * block_pitch(p) * CEIL_DIV(depth, K0) + column};
  return located;
}

// The packed B is a buffer, or with RHS_IN_IMAGE an image with four elements in each pixel. An RhsPlace says where a
// block starts, so that a loop can step from one to the next.
#if RHS_IN_IMAGE
#define PACKED_RHS __read_only image2d_t
typedef int2 RhsPlace;
__constant sampler_t exact_pixel = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

INLINE RhsPlace first_rhs_block(PACKED_RHS packed, const Strip strip) {
  return (int2)((int)strip.column / 4, (int)strip.row);
}
INLINE RhsPlace after_blocks(const RhsPlace place, const Packing p, const int count) {
  return place + (int2)(count * (block_pitch(p) / 4), 0);
}

INLINE void load_rhs_line(Value* values, PACKED_RHS packed, const Packing p, const RhsPlace place, const int line) {
  UNROLLED_UP_TO(at, line_length(p) / 4, {
    const float4 pixel = read_imagef(packed, exact_pixel, place + (int2)(line * line_pitch(p) / 4 + at, 0));
    SCATTER(4, pixel, values + 4 * at);
  });
}
#else
#define PACKED_RHS const __global Element* restrict
typedef const __global Element* RhsPlace;

INLINE RhsPlace first_rhs_block(const __global Element* packed, const Strip strip) { return packed + strip.offset; }
INLINE RhsPlace after_blocks(const RhsPlace place, const Packing p, const int count) {
  return place + (size_t)count * block_pitch(p);
}

INLINE void load_rhs_line(Value* values, const __global Element* packed, const Packing p, const RhsPlace place,
                          const int line) {
  load_aligned_run(values, place + line * line_pitch(p), line_length(p));
}
#endif

// Fills a block, where the statement `load_line` loads the line numbered `line` into `values`.
#define FROM_LINES(block, p, load_line)        \
  if (p.k_contiguous) {                        \
    UNROLLED_UP_TO(line, p.x0, {               \
      Value values[K0];                        \
      load_line;                               \
      place_k_line(block, p.x0, line, values); \
    });                                        \
  } else {                                     \
    UNROLLED(line, K0, {                       \
      Value* values = block + line * p.x0;     \
      load_line;                               \
    });                                        \
  }

INLINE void load_rhs_block(Value* block, PACKED_RHS packed, const Packing p, const RhsPlace place) {
  FROM_LINES(block, p, load_rhs_line(values, packed, p, place, line));
}

// These load the block numbered `index` of a strip: from the packed B, and from any packed buffer, such as A's.
INLINE void load_packed_rhs(Value* block, PACKED_RHS packed, const Packing p, const Strip strip, const uint index) {
  load_rhs_block(block, packed, p, after_blocks(first_rhs_block(packed, strip), p, index));
}

INLINE void load_packed_block(Value* block, const __global Element* packed, const Packing p, const Strip strip,
                              const uint index) {
  const __global Element* from = packed + strip.offset + (size_t)index * block_pitch(p);
  FROM_LINES(block, p, load_aligned_run(values, from + line * line_pitch(p), line_length(p)));
}
