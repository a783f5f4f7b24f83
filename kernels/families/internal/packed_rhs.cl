// Reads the packed B, which is a buffer, or an image with four elements in each pixel. An RhsPlace says where a block
// starts.

#if TRANSPOSE_RHS
#define RHS_LINE_LENGTH K0
#define RHS_LINE_COUNT N0
#else
#define RHS_LINE_LENGTH N0
#define RHS_LINE_COUNT K0
#endif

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
  UNROLLED_IN_FOURS(at, RHS_LINE_LENGTH, {
    const float4 pixel = read_imagef(packed, exact_pixel, place + (int2)((line * line_pitch(p) + at) / 4, 0));
    SCATTER(4, pixel, values + at);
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
  IN_VECTORS(RHS_LINE_LENGTH, LOAD_ALIGNED, values, place + line * line_pitch(p));
}
#endif

INLINE void load_rhs_block(Value* block, PACKED_RHS packed, const Packing p, const RhsPlace place) {
  UNROLLED(line, RHS_LINE_COUNT, {
    Value values[RHS_LINE_LENGTH];
    load_rhs_line(values, packed, p, place, line);
    UNROLLED(i, RHS_LINE_LENGTH, block[TRANSPOSE_RHS ? i * N0 + line : line * N0 + i] = values[i]);
  });
}
