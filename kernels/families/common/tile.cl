// The M0 by N0 sums that one work item keeps in registers. A row is held as vectors, which CPUs and vector GPUs need
// and scalar GPUs take apart at no cost. A kernel calls `clear_tile`, then `multiply_blocks` for each step along K, and
// then `remove_zero_points` and `store_tile`, which is in internal/store.cl.

#if !defined(LANES) && HAS_LISTED_SIZES
#define LANES LANES_IN(N0)
#define VECTORS VECTORS_IN(N0)
#elif !defined(LANES) && N0 % 4 == 0
#define LANES 4
#define VECTORS (N0 / 4)
#elif !defined(LANES)
#define LANES 1
#define VECTORS N0
#endif

typedef WIDE(SUM, LANES) Sums;

#define TILE_HAS_BIASES (EARLY_BIAS && HAS_BIAS)

typedef struct {
  Sums sums[M0][VECTORS];
#if TILE_HAS_BIASES
  uint4 biases[VECTORS];  // as they are stored
#endif
#if QUANTIZED
  // Sums of the raw operands, with which `remove_zero_points` corrects the result once instead of at every step.
  Sum a_sums[M0];
  Sums b_sums[VECTORS];
#endif
} Tile;

#define FOR_ALL_VECTORS(i, v, body) UNROLLED(i, M0, UNROLLED(v, VECTORS, body))

// acc + the dot product of two vectors of four bytes, on the devices that have an instruction for it.
#if QUANTIZED && K0 % 4 == 0
#if NVIDIA_SM >= 61
#define DOT_4 dp4a
INLINE uint dp4a(const WIDE(VALUE, 4) a, const WIDE(RHS_VALUE, 4) b, uint acc) {
#if defined(DTYPE_U8S8_PER_CHANNEL)
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(acc) : "r"(as_uint(a)), "r"(as_uint(b)));
#elif IS_UNSIGNED
  asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(acc) : "r"(as_uint(a)), "r"(as_uint(b)));
#else
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(acc) : "r"(as_uint(a)), "r"(as_uint(b)));
#endif
  return acc;
}
#elif defined(HAS_cl_arm_integer_dot_product_accumulate_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_accumulate_int8 : enable
#if IS_UNSIGNED
#define SAME_SIGN_DOT_4(a, b, acc) arm_dot_acc(a, b, acc)
#else
#define SAME_SIGN_DOT_4(a, b, acc) as_uint(arm_dot_acc(a, b, as_int(acc)))
#endif
#elif defined(HAS_cl_arm_integer_dot_product_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define SAME_SIGN_DOT_4(a, b, acc) ((acc) + as_uint(arm_dot(a, b)))
#elif defined(HAS_cl_khr_integer_dot_product) && defined(__opencl_c_integer_dot_product_input_4x8bit)
#define SAME_SIGN_DOT_4(a, b, acc) ((acc) + as_uint(dot(a, b)))
#endif
#endif

#if defined(SAME_SIGN_DOT_4) && defined(DTYPE_U8S8_PER_CHANNEL)
// Arm's instruction does not mix signs, and Mesa's compiler for Mali crashes on a mix. So this is a (b + 128) - 128 a.
#define DOT_4(a, b, acc) SAME_SIGN_DOT_4(a, as_uchar4(b) ^ (uchar4)128, (acc)-SAME_SIGN_DOT_4(a, (uchar4)128, 0U))
#elif defined(SAME_SIGN_DOT_4)
#define DOT_4 SAME_SIGN_DOT_4
#endif

// LANES values of B, from `first` on, as sums.
#define RHS_LANES(first) GATHER(SUM, LANES, (const RhsValue*)(first))

INLINE void clear_tile(Tile* tile) {
  FOR_ALL_VECTORS(i, v, tile->sums[i][v] = (Sum)0);
#if QUANTIZED
  UNROLLED(i, M0, tile->a_sums[i] = 0);
  UNROLLED(v, VECTORS, tile->b_sums[v] = 0);
#endif
}

// Adds the product of M0 values of A and N0 values of B, all at one k.
INLINE void multiply_lines(Tile* tile, const Value* a, const Value* b) {
  Sums b_row[VECTORS];
  UNROLLED(v, VECTORS, b_row[v] = RHS_LANES(b + v * LANES));
  FOR_ALL_VECTORS(i, v, tile->sums[i][v] += (Sum)a[i] * b_row[v]);
#if QUANTIZED
  UNROLLED(i, M0, tile->a_sums[i] += (Sum)a[i]);
  UNROLLED(v, VECTORS, tile->b_sums[v] += b_row[v]);
#endif
}

// Four values along k, from `first` on, in a block.
#define FOUR_ALONG_K(type, first, x0) ((WIDE(type, 4))((first)[0], (first)[x0], (first)[2 * x0], (first)[3 * x0]))
#define ALONG_K(first, x0) FOUR_ALONG_K(VALUE, first, x0)
#define ONES ((WIDE(VALUE, 4))1)
#define RHS_ONES ((WIDE(RHS_VALUE, 4))1)

#ifdef DOT_4
INLINE Sums add_dot_products(const Sums sums, const WIDE(VALUE, 4) a, const Value* b) {
  Sum lanes[LANES];
  SCATTER(LANES, sums, lanes);
  UNROLLED(lane, LANES, lanes[lane] = DOT_4(a, FOUR_ALONG_K(RHS_VALUE, (const RhsValue*)b + lane, N0), lanes[lane]));
  return GATHER(SUM, LANES, lanes);
}
#endif

// Adds the product of row i of a block of A (M0 by K0) and a block of B (N0 by K0).
INLINE void multiply_row(Tile* tile, const int i, const Value* a, const Value* b) {
#ifdef DOT_4
  UNROLLED_IN_FOURS(j, K0, {
    const WIDE(VALUE, 4) four = ALONG_K(a + j * M0 + i, M0);
    UNROLLED(v, VECTORS, tile->sums[i][v] = add_dot_products(tile->sums[i][v], four, b + j * N0 + v * LANES));
    tile->a_sums[i] = DOT_4(four, RHS_ONES, tile->a_sums[i]);
  });
#else
  UNROLLED(j, K0,
           { UNROLLED(v, VECTORS, tile->sums[i][v] += (Sum)a[j * M0 + i] * RHS_LANES(b + j * N0 + v * LANES)); });
#if QUANTIZED
  UNROLLED(j, K0, tile->a_sums[i] += (Sum)a[j * M0 + i]);
#endif
#endif
}

// Goes with `multiply_row`, once for each block.
INLINE void add_to_column_sums(Tile* tile, const Value* b) {
#ifdef DOT_4
  UNROLLED_IN_FOURS(j, K0, {
    UNROLLED(v, VECTORS, tile->b_sums[v] = add_dot_products(tile->b_sums[v], ONES, b + j * N0 + v * LANES));
  });
#elif QUANTIZED
  UNROLLED(j, K0, UNROLLED(v, VECTORS, tile->b_sums[v] += RHS_LANES(b + j * N0 + v * LANES)));
#endif
}

INLINE void multiply_blocks(Tile* tile, const Value* a, const Value* b) {
#ifdef DOT_4
  add_to_column_sums(tile, b);
  UNROLLED(i, M0, multiply_row(tile, i, a, b));
#else
  UNROLLED(j, K0, multiply_lines(tile, a + j * M0, b + j * N0));
#endif
}

// `multiply_blocks`, where the statement `load_row` loads row i of A's block. A GPU multiplies each row as it comes, so
// that it never holds both blocks. A CPU goes along k, since its vector registers have no room for a block of B.
#if IS_CPU
#define MULTIPLY_BY_ROWS(tile, a, b, load_row) \
  {                                            \
    UNROLLED(i, M0, load_row);                 \
    multiply_blocks(tile, a, b);               \
  }
#else
#define MULTIPLY_BY_ROWS(tile, a, b, load_row) \
  {                                            \
    add_to_column_sums(tile, b);               \
    UNROLLED(i, M0, {                          \
      load_row;                                \
      multiply_row(tile, i, a, b);             \
    });                                        \
  }
#endif

// `multiply_blocks`, where the statement `load_lines` loads both blocks at k + j. A dot product needs four of them.
#ifdef DOT_4
#define MULTIPLY_BY_LINES(tile, a, b, load_lines) \
  {                                               \
    UNROLLED(j, K0, load_lines);                  \
    multiply_blocks(tile, a, b);                  \
  }
#else
#define MULTIPLY_BY_LINES(tile, a, b, load_lines) \
  UNROLLED(j, K0, {                               \
    load_lines;                                   \
    multiply_lines(tile, a + j * M0, b + j * N0); \
  })
#endif

// sum (a - za)(b - zb) = sum ab - zb sum a - za sum b + k za zb. The last term is left to `store_sum`, so that what
// remains is linear and tiles over parts of K can simply be added.
INLINE void remove_zero_points(Tile* tile, const Output out) {
#if QUANTIZED
  FOR_ALL_VECTORS(i, v, tile->sums[i][v] -= (Sum)out.b_zero * tile->a_sums[i] + (Sum)out.a_zero * tile->b_sums[v]);
#endif
}

#include "internal/store.cl"
