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

// What the unit takes for entry i of a block, and the type that it accumulates in.
#if QUANTIZED
#define OPERAND(block, x0, i) ((WIDE(VALUE, 4))(block[i], block[x0 + i], block[2 * x0 + i], block[3 * x0 + i]))
#elif HALF_STORAGE && defined(cl_khr_fp16)
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define OPERAND(block, x0, i) ((half)block[i])
#else
#define OPERAND(block, x0, i) (block[i])
#endif

#if QUANTIZED && !defined(DTYPE_QASYMM8)
#define ACCUMULATE(sum, a, b) sum = as_uint(arm_matrix_multiply(a, b, as_int(sum)))
#else
#define ACCUMULATE(sum, a, b) sum = arm_matrix_multiply(a, b, sum)
#endif

__kernel __attribute__((reqd_work_group_size(16, 1, 1))) void gemm_mmul(INPUT_PARAMETERS(a), PACKED_RHS packed_b,
                                                                        const uint b_is_batched, OUTPUT_PARAMETERS,
                                                                        const uint m, const uint n, const uint k) {
  const uint r = get_local_id(0) / 4, c = get_local_id(0) % 4;
  const uint strip = get_group_id(0) * 4 + c, row = (get_group_id(1) * 4 + r) * M0, batch = get_group_id(2);

  const Input a = INPUT(a, batch, m, !TRANS_A);
  const Packing b_packing = {N0, 4, 0, QUANTIZED};
  const Strip b_strip = locate_strip(b_packing, min(strip, (n - 1) / N0), b_is_batched ? batch : 0, n, k);
  const uint steps = CEIL_DIV(k, K0), whole_steps = row < m ? whole_blocks(a, M0, row, k) : 0;
  Tile tile;
  clear_tile(&tile);

  for (uint step = 0; step < steps; step += 4) {
    Value a_block[K0 * M0], b_block[K0 * N0] = {0};
    if (step + c < whole_steps) {
      load_block(a_block, a, M0, row, (step + c) * K0);
    } else {
      load_padded_block(a_block, a, M0, row, (step + c) * K0, k);
    }
    if (step + r < steps) load_packed_rhs(b_block, packed_b, b_packing, b_strip, step + r);

    UNROLL for (int i = 0; i < M0; ++i) {
      UNROLL for (int x = 0; x < N0; ++x) {
        ACCUMULATE(tile.sums[i][x / LANES].lanes[x % LANES], OPERAND(a_block, M0, i), OPERAND(b_block, N0, x));
      }
    }
#if QUANTIZED
    const WIDE(VALUE, 4) ones = 1;
    UNROLL for (int i = 0; i < M0; ++i) ACCUMULATE(tile.a_sums[i], OPERAND(a_block, M0, i), ones);
    UNROLL for (int x = 0; x < N0; ++x)
        ACCUMULATE(tile.b_sums[x / LANES].lanes[x % LANES], ones, OPERAND(b_block, N0, x));
#endif
  }

  const Output out = OUTPUT(batch, m, n, k);
  remove_zero_points(&tile, out);
  store_tile(out, &tile, row, strip * N0, LANES);
}
