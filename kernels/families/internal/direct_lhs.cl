// Multiplies a block of B by a block of A that is read where the caller put it. The tile starts at `row`.

// For the first `whole_blocks`. `from` is the address of A's block.
INLINE void multiply_whole_block(Tile* tile, const Input a, const uint row, const __global Element* from,
                                 const Value* b_block) {
  Value a_block[K0 * M0];
#if TRANS_A
  LOAD_BLOCK(M0, a_block, a, row, from);
  multiply_blocks(tile, a_block, b_block);
#else
  MULTIPLY_BY_ROWS(tile, a_block, b_block, LOAD_NEXT_K_LINE(M0, a_block + i, a, row + i, from));
#endif
}

// For any block. `count` is how much of K is left.
INLINE void multiply_padded_block(Tile* tile, const Input a, const uint row, const __global Element* from,
                                  const int count, const Value* b_block) {
  Value a_block[K0 * M0];
  MULTIPLY_BY_ROWS(tile, a_block, b_block, {
    load_padded_k_line(a_block + i, M0, a, from, count);
    from += to_next_x(a, row + i);
  });
}
