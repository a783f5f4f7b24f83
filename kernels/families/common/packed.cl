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
INLINE int line_count(const Packing p) { return p.k_contiguous ? p.x0 : K0; }

// Where one strip of blocks lies in the packed matrix, in elements.
typedef struct {
  size_t row;
  size_t row_start;
  uint slot;
} Strip;

INLINE Strip locate_strip(const Packing p, const uint strip, const uint batch, const uint extent, const uint depth) {
  const size_t row = (size_t)batch * CEIL_DIV(extent, p.x0 * p.group) + strip / p.group;
  const Strip located = {row, row * (p.x0 * K0 * p.group) * CEIL_DIV(depth, K0), strip % p.group};
  return located;
}

INLINE size_t packed_column(const Packing p, const Strip strip, const uint block, const int line) {
  const size_t first = p.interleaved ? strip.slot * line_length(p) : strip.slot * p.x0 * K0;
  return first + (size_t)block * (p.x0 * K0 * p.group) + line * line_length(p) * (p.interleaved ? p.group : 1);
}

INLINE void load_packed_block(Value* block, const __global Element* packed, const Packing p, const Strip strip,
                              const uint index) {
  UNROLL for (int line = 0; line < line_count(p); ++line) {
    const __global Element* from = packed + strip.row_start + packed_column(p, strip, index, line);
    if (p.k_contiguous) {
      Value values[K0];
      load_aligned_run(values, from, K0);
      place_k_line(block, p.x0, line, values);
    } else {
      load_aligned_run(block + line * p.x0, from, p.x0);
    }
  }
}

// The packed B of a configuration: a buffer, or an image with four elements in each pixel.
#if RHS_IN_IMAGE
#define PACKED_RHS __read_only image2d_t
__constant sampler_t exact_pixel = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

INLINE void load_packed_rhs(Value* block, PACKED_RHS packed, const Packing p, const Strip strip, const uint index) {
  UNROLL for (int line = 0; line < line_count(p); ++line) {
    const int first_pixel = (int)(packed_column(p, strip, index, line) / 4);
    UNROLL for (int at = 0; at < line_length(p); at += 4) {
      const float4 pixel = read_imagef(packed, exact_pixel, (int2)(first_pixel + at / 4, (int)strip.row));
      const float values[4] = {pixel.x, pixel.y, pixel.z, pixel.w};
      UNROLL for (int i = 0; i < 4; ++i) {
        block[p.k_contiguous ? (at + i) * p.x0 + line : line * p.x0 + at + i] = (Value)values[i];
      }
    }
  }
}
#else
#define PACKED_RHS const __global Element* restrict
#define load_packed_rhs load_packed_block
#endif
