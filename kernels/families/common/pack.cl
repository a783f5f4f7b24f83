// Copies A or B into the layout of packed.cl, one block for each work item.

#if K_CONTIGUOUS
#define LINE_LENGTH K0
#define LINE_COUNT X0
#else
#define LINE_LENGTH X0
#define LINE_COUNT K0
#endif

// WRITE stores a run of `count` values at a distance from the strip's first element. The shortest run is LEAST_RUN.
#if TO_IMAGE
#define DESTINATION __write_only image2d_t
#define LEAST_RUN 4
#define WRITE(count, distance, values)                                                    \
  UNROLLED_IN_FOURS(at, count, {                                                          \
    const int2 pixel = (int2)((int)((strip.column + distance + at) / 4), (int)strip.row); \
    write_imagef(packed, pixel, GATHER(float, 4, values + at));                           \
  })
#else
#define DESTINATION __global Element*
#define LEAST_RUN 1
#define WRITE_VECTOR(width, to, from) STORE_ALIGNED(width, from, to)
#define WRITE(count, distance, values) IN_VECTORS(count, WRITE_VECTOR, packed + strip.offset + distance, values)
#endif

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
  const size_t first = (size_t)index * block_pitch(packing);
  if (x + X0 <= extent && k + K0 <= depth) {
    Value block[K0 * X0];
    LOAD_BLOCK(X0, block, source, x, address(source, x, k));
    UNROLLED(line, LINE_COUNT, {
      Value values[LINE_LENGTH];
      UNROLLED(i, LINE_LENGTH, values[i] = block[K_CONTIGUOUS ? i * X0 + line : line * X0 + i]);
      WRITE(LINE_LENGTH, first + line * line_pitch(packing), values);
    });
    return;
  }

  // A block at an edge is copied in short runs, which needs little code and no array.
  for (int line = 0; line < LINE_COUNT; ++line) {
    for (int along = 0; along < LINE_LENGTH; along += LEAST_RUN) {
      Value values[LEAST_RUN];
      UNROLLED(i, LEAST_RUN, {
        values[i] = K_CONTIGUOUS ? padded_value(source, x + line, k + along + i, depth)
                                 : padded_value(source, x + along + i, k + line, depth);
      });
      WRITE(LEAST_RUN, first + line * line_pitch(packing) + along, values);
    }
  }
}
