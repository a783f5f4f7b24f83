// Multiplies straight from A and B, with no packing. UNROLL_K is how many blocks one turn of the main loop takes. A
// stage whose A has its rows along k can define TRANS_A as 0, and then needs fewer registers.

#ifndef UNROLL_K
#define UNROLL_K 1
#endif

// Multiplies a block of B by the block of A at `from`, which starts at `row` and is among the first `whole_blocks`.
INLINE void multiply_whole_block(Tile* tile, const Input a, const uint row, const __global Element* from,
                                 const Value* b_block) {
  Value a_block[K0 * M0];
#if TRANS_A || !defined(TRANS_A)
  LOAD_BLOCK(M0, a_block, a, row, from);
  multiply_blocks(tile, a_block, b_block);
#else
  MULTIPLY_BY_ROWS(tile, a_block, b_block, LOAD_NEXT_K_LINE(M0, a_block + i, a, row + i, from));
#endif
}

// The same for any block of A. `count` is how much of K is left.
INLINE void multiply_padded_block(Tile* tile, const Input a, const uint row, const __global Element* from,
                                  const int count, const Value* b_block) {
  Value a_block[K0 * M0];
  MULTIPLY_BY_ROWS(tile, a_block, b_block, {
    load_padded_k_line(a_block + i, M0, a, from, count);
    from += to_next_x(a, row + i);
  });
}

// How many of the first `blocks` along K can be loaded whole from both A and B.
INLINE uint whole_blocks_of_both(const Input a, const Input b, const uint row, const uint column, const uint depth,
                                 const uint blocks) {
  return min(blocks, min(whole_blocks(a, M0, row, depth), whole_blocks(b, N0, column, depth)));
}

// Adds those numbered `first`, `first + step`, ... below `end` to the tile at (row, column).
INLINE void multiply_whole_blocks(Tile* tile, const Input a, const Input b, const uint row, const uint column,
                                  const uint first, const uint end, const uint step) {
  const __global Element* a_from = address(a, row, first * K0);
  const __global Element* b_from = address(b, column, first * K0);
  UNROLL_BY(UNROLL_K) for (uint block = first; block < end; block += step) {
    Value b_block[K0 * N0];
    LOAD_BLOCK(N0, b_block, b, column, b_from);
    multiply_whole_block(tile, a, row, a_from, b_block);
    a_from += k_distance(a, step * K0);
    b_from += k_distance(b, step * K0);
  }
}

// Adds the products at a single k, which needs no padding.
INLINE void multiply_at(Tile* tile, const Input a, const Input b, const uint row, const uint column, const uint k) {
  Value a_line[M0], b_line[N0];
  UNROLLED(i, M0, a_line[i] = load_one(clamped_address(a, row + i, k)));
  UNROLLED(i, N0, b_line[i] = load_one(clamped_address(b, column + i, k)));
  multiply_lines(tile, a_line, b_line);
}

// Adds the blocks `first`, `first + step`, ... below `end` along K to the tile at (row, column), whole or not.
INLINE void multiply_directly(Tile* tile, const Input a, const Input b, const uint row, const uint column,
                              const uint depth, const uint first, const uint end, const uint step) {
  const uint whole = whole_blocks_of_both(a, b, row, column, depth, end);
  // What is left after the whole blocks comes first, so that the main loop has its registers.
  const uint first_left = first + CEIL_DIV(sub_sat(whole, first), step) * step;
  UNROLL_BY(1) for (uint k = first_left * K0; k < min(end * K0, depth); ++k) {
    multiply_at(tile, a, b, row, column, k);
    if (k % K0 == K0 - 1) k += (step - 1) * K0;
  }
  multiply_whole_blocks(tile, a, b, row, column, first, whole, step);
}
