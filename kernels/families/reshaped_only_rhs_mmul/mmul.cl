// A and the packed B on Arm's matrix unit. Sixteen consecutive work items form a 4 by 4 square, and each owns one
// M0 by N0 tile of C:
//
//             c = 0   1   2   3           In a call, the item at (r, c) supplies its rows of A at step c along K
//     r = 0    [ 0][ 1][ 2][ 3]           and its columns of B at step r. It gets back the sum over all four steps,
//         1    [ 4][ 5][ 6][ 7]           taken from the items in its row and in its column of the square.
//         2    [ 8][ 9][10][11]
//         3    [12][13][14][15]           A step is K0 elements: one float, or four bytes.
//
// All sixteen must make every call, so none leaves early: items outside C supply zeros or repeat the last strip.

#pragma OPENCL EXTENSION cl_arm_matrix_multiply : enable

// What the unit takes for an entry of a block.
#if QUANTIZED
#define OPERAND(entry, x0) ALONG_K(entry, x0)
#elif HALF_STORAGE && defined(cl_khr_fp16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define OPERAND(entry, x0) ((half) * (entry))
#else
#define OPERAND(entry, x0) (*(entry))
#endif

#if QUANTIZED && !defined(DTYPE_QASYMM8)
#define ACCUMULATE(sum, a, b) sum = as_uint(arm_matrix_multiply(a, b, as_int(sum)))
#else
#define ACCUMULATE(sum, a, b) sum = arm_matrix_multiply(a, b, sum)
#endif

// N0 is at most 16, so a row of the tile is one vector.
#define ACCUMULATE_ROW(row, a, b_block)                                 \
  {                                                                     \
    Sum lanes[N0];                                                      \
    SCATTER(N0, row, lanes);                                            \
    UNROLLED(x, N0, ACCUMULATE(lanes[x], a, OPERAND(b_block + x, N0))); \
    row = GATHER(SUM, N0, lanes);                                       \
  }

__kernel __attribute__((reqd_work_group_size(16, 1, 1))) void gemm_mmul(INPUT_PARAMETERS(a), PACKED_RHS packed_b,
                                                                        const uint b_is_batched, OUTPUT_PARAMETERS,
                                                                        const uint m, const uint n, const uint k) {
  const uint r = get_local_id(0) / 4, c = get_local_id(0) % 4;
  const uint strip = get_group_id(0) * 4 + c, row = (get_group_id(1) * 4 + r) * M0, batch = get_group_id(2);

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Packing b_packing = {N0, 4, 0, TRANSPOSE_RHS};
  const Strip b_strip = locate_strip(b_packing, min(strip, (n - 1) / N0), b_is_batched ? batch : 0, n, k);
  const RhsPlace b_from = first_rhs_block(packed_b, b_strip);
  const uint steps = CEIL_DIV(k, K0), whole_steps = row < m ? whole_blocks(a, M0, row, k) : 0;
  Tile tile;
  clear_tile(&tile);

  for (uint step = 0; step < steps; step += 4) {
    Value a_block[K0 * M0], b_block[K0 * N0] = {0};
    if (step + c < whole_steps) {
      LOAD_BLOCK(M0, a_block, a, row, address(a, row, (step + c) * K0));
    } else {
      UNROLLED(i, M0, UNROLLED(j, K0, a_block[j * M0 + i] = padded_value(a, row + i, (step + c) * K0 + j, k)));
    }
    if (step + r < steps) load_rhs_block(b_block, packed_b, b_packing, after_blocks(b_from, b_packing, step + r));

    UNROLLED(i, M0, ACCUMULATE_ROW(tile.sums[i][0], OPERAND(a_block + i, M0), b_block));
#if QUANTIZED
    UNROLLED(i, M0, ACCUMULATE(tile.a_sums[i], OPERAND(a_block + i, M0), ONES));
    ACCUMULATE_ROW(tile.b_sums[0], ONES, b_block);
#endif
  }

  const Output out = OUTPUT_FROM(batch, row, m, n, k);
  remove_zero_points(&tile, out);
  store_tile(out, &tile, 0, strip * N0, LANES);
}
