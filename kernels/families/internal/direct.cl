// Multiplies straight from A and B, with no packing.

// Adds the blocks along K from `blocks.x` up to `blocks.y` to the tile at (row, column). `slices` work items share them
// by turns, and this one is `slice`.
INLINE void multiply_directly(Tile* tile, const Input a, const Input b, const uint row, const uint column,
                              const uint depth, const uint2 blocks, const uint slice, const uint slices) {
  const uint whole = min(blocks.y, min(whole_blocks(a, M0, row, depth), whole_blocks(b, N0, column, depth)));

  // What is left after the whole blocks goes one k at a time, which needs no padding. It comes first, so that the main
  // loop has its registers.
  UNROLL_BY(1) for (uint k = max(blocks.x, whole) * K0 + slice; k < min(blocks.y * K0, depth); k += slices) {
    Value a_line[M0], b_line[N0];
    UNROLLED(i, M0, a_line[i] = load_one(clamped_address(a, row + i, k)));
    UNROLLED(i, N0, b_line[i] = load_one(clamped_address(b, column + i, k)));
    multiply_lines(tile, a_line, b_line);
  }

  const __global Element* a_from = address(a, row, (blocks.x + slice) * K0);
  const __global Element* b_from = address(b, column, (blocks.x + slice) * K0);
  UNROLL_BY(UNROLL_K) for (uint block = blocks.x + slice; block < whole; block += slices) {
    Value b_block[K0 * N0];
    LOAD_BLOCK(N0, b_block, b, column, b_from);
    multiply_whole_block(tile, a, row, a_from, b_block);
    a_from += k_distance(a, slices * K0);
    b_from += k_distance(b, slices * K0);
  }
}
