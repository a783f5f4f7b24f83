// Copies A or B into the layout of packed.cl, one block for each work item.

#if TO_IMAGE
#define DESTINATION __write_only image2d_t
#else
#define DESTINATION __global Element*
#endif
#define LINE_LENGTH (K_CONTIGUOUS ? K0 : X0)

INLINE void store_block(DESTINATION packed, const Packing packing, const Strip strip, const uint index,
                        const Value* block) {
  UNROLL for (int line = 0; line < line_count(packing); ++line) {
    Value values[LINE_LENGTH];
    UNROLL for (int i = 0; i < LINE_LENGTH; ++i) values[i] = block[K_CONTIGUOUS ? i * X0 + line : line * X0 + i];
    const size_t column = packed_column(packing, strip, index, line);
#if TO_IMAGE
    UNROLL for (int at = 0; at < LINE_LENGTH; at += 4) {
      write_imagef(packed, (int2)((int)((column + at) / 4), (int)strip.row), GATHER(float, 4, values + at));
    }
#else
#define MOVE(width, at) STORE_ALIGNED(width, values + at, packed + strip.row_start + column + at)
    IN_VECTORS(LINE_LENGTH, MOVE)
#endif
  }
}

// Neighbours along dimension 0 of the grid read neighbouring memory of the source.
__kernel void pack(INPUT_PARAMETERS(source), DESTINATION packed, const uint extent, const uint depth) {
  const uint strip_index = get_global_id(SOURCE_K_CONTIGUOUS ? 1 : 0);
  const uint index = get_global_id(SOURCE_K_CONTIGUOUS ? 0 : 1);
  const uint batch = get_global_id(2);
  if (strip_index >= CEIL_DIV(extent, X0) || index >= CEIL_DIV(depth, K0)) return;

  const Input source = INPUT(source, batch, extent, SOURCE_K_CONTIGUOUS);
  const Packing packing = {X0, GROUP, INTERLEAVED, K_CONTIGUOUS};
  const Strip strip = locate_strip(packing, strip_index, batch, extent, depth);
  const uint x = strip_index * X0, k = index * K0;
  if (x + X0 <= extent && k + K0 <= depth) {
    Value block[K0 * X0];
    load_block(block, source, X0, x, k);
    store_block(packed, packing, strip, index, block);
  } else {
    Value block[K0 * X0];
    load_padded_block(block, source, X0, x, k, depth);
    store_block(packed, packing, strip, index, block);
  }
}
