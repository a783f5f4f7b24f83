// Multiplies straight from A and B, with no packing.

// Adds the blocks `first`, `first + step`, ... below `end` along K to the tile at (row, column).
INLINE void multiply_directly(Tile* tile, const Input a, const Input b, const uint row, const uint column,
                              const uint depth, const uint first, const uint end, const uint step) {
  const uint whole = min(end, min(whole_blocks(a, M0, row, depth), whole_blocks(b, N0, column, depth)));
  uint block = first;
  UNROLL_BY(UNROLL_K) for (; block < whole; block += step) {
    Value a_block[K0 * M0], b_block[K0 * N0];
    load_block(a_block, a, M0, row, block * K0);
    load_block(b_block, b, N0, column, block * K0);
    multiply_blocks(tile, a_block, b_block);
  }
  UNROLL_BY(1) for (; block < end; block += step) {
    Value a_block[K0 * M0], b_block[K0 * N0];
    load_padded_block(a_block, a, M0, row, block * K0, depth);
    load_padded_block(b_block, b, N0, column, block * K0, depth);
    multiply_blocks(tile, a_block, b_block);
  }
}
