// The M0 by N0 sums that one work item keeps in registers. A row is held as vectors, which CPUs and vector GPUs need
// and scalar GPUs take apart at no cost.

#ifndef LANES
#if N0 % 16 == 0
#define LANES 16
#elif N0 % 8 == 0
#define LANES 8
#elif N0 % 4 == 0
#define LANES 4
#elif N0 % 2 == 0
#define LANES 2
#else
#define LANES 1
#endif
#endif
#define VECTORS (N0 / LANES)

typedef union {
  WIDE(SUM, LANES) vector;
  Sum lanes[LANES];
} Sums;

typedef struct {
  Sums sums[M0][VECTORS];
#if QUANTIZED
  // Sums of the raw operands, with which `remove_zero_points` corrects the result once instead of at every step.
  Sum a_sums[M0];
  Sums b_sums[VECTORS];
#endif
} Tile;

#define FOR_EACH_VECTOR(i, v) UNROLL for (int i = 0; i < M0; ++i) UNROLL for (int v = 0; v < VECTORS; ++v)

// acc + the dot product of two vectors of four bytes, on the devices that have an instruction for it.
#if QUANTIZED && K0 % 4 == 0
#if NVIDIA_SM >= 61
#define DOT_4 dp4a
INLINE uint dp4a(const WIDE(VALUE, 4) a, const WIDE(VALUE, 4) b, uint acc) {
#ifdef DTYPE_QASYMM8
  asm("dp4a.u32.u32 %0, %1, %2, %0;" : "+r"(acc) : "r"(as_uint(a)), "r"(as_uint(b)));
#else
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(acc) : "r"(as_uint(a)), "r"(as_uint(b)));
#endif
  return acc;
}
#elif defined(HAS_cl_arm_integer_dot_product_accumulate_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_accumulate_int8 : enable
#ifdef DTYPE_QASYMM8
#define DOT_4(a, b, acc) arm_dot_acc(a, b, acc)
#else
#define DOT_4(a, b, acc) as_uint(arm_dot_acc(a, b, as_int(acc)))
#endif
#elif defined(HAS_cl_arm_integer_dot_product_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define DOT_4(a, b, acc) ((acc) + as_uint(arm_dot(a, b)))
#elif defined(HAS_cl_khr_integer_dot_product) && defined(__opencl_c_integer_dot_product_input_4x8bit)
#define DOT_4(a, b, acc) ((acc) + as_uint(dot(a, b)))
#endif
#endif

INLINE void clear_tile(Tile* tile) {
  FOR_EACH_VECTOR (i, v) {
    tile->sums[i][v].vector = (Sum)0;
#if QUANTIZED
    tile->a_sums[i] = 0;
    tile->b_sums[v].vector = 0;
#endif
  }
}

// Adds the product of a block of A (M0 by K0) and a block of B (N0 by K0).
#ifdef DOT_4
#define ALONG_K(block, x0, i, j) \
  ((WIDE(VALUE, 4))(block[j * x0 + i], block[(j + 1) * x0 + i], block[(j + 2) * x0 + i], block[(j + 3) * x0 + i]))

INLINE void multiply_blocks(Tile* tile, const Value* a, const Value* b) {
  const WIDE(VALUE, 4) ones = 1;
  UNROLL for (int j = 0; j < K0; j += 4) {
    UNROLL for (int i = 0; i < M0; ++i) tile->a_sums[i] = DOT_4(ALONG_K(a, M0, i, j), ones, tile->a_sums[i]);
    UNROLL for (int x = 0; x < N0; ++x) {
      Sum* b_sum = &tile->b_sums[x / LANES].lanes[x % LANES];
      *b_sum = DOT_4(ones, ALONG_K(b, N0, x, j), *b_sum);
      UNROLL for (int i = 0; i < M0; ++i) {
        Sum* sum = &tile->sums[i][x / LANES].lanes[x % LANES];
        *sum = DOT_4(ALONG_K(a, M0, i, j), ALONG_K(b, N0, x, j), *sum);
      }
    }
  }
}
#else
INLINE void multiply_blocks(Tile* tile, const Value* a, const Value* b) {
  UNROLL for (int j = 0; j < K0; ++j) {
    WIDE(SUM, LANES) b_row[VECTORS];
    UNROLL for (int v = 0; v < VECTORS; ++v) b_row[v] = GATHER(SUM, LANES, b + j * N0 + v * LANES);
    FOR_EACH_VECTOR (i, v) tile->sums[i][v].vector += (Sum)a[j * M0 + i] * b_row[v];
#if QUANTIZED
    UNROLL for (int i = 0; i < M0; ++i) tile->a_sums[i] += (Sum)a[j * M0 + i];
    UNROLL for (int v = 0; v < VECTORS; ++v) tile->b_sums[v].vector += b_row[v];
#endif
  }
}
#endif

// sum (a - za)(b - zb) = sum ab - zb sum a - za sum b + k za zb. The last term is left to `store_sum`, so that what
// remains is linear and tiles over parts of K can simply be added.
INLINE void remove_zero_points(Tile* tile, const Output out) {
#if QUANTIZED
  FOR_EACH_VECTOR (i, v) {
    tile->sums[i][v].vector -= (Sum)out.b_zero * tile->a_sums[i] + (Sum)out.a_zero * tile->b_sums[v].vector;
  }
#endif
}

// Writes vector v of each row that lies inside C.
INLINE void store_vectors(const Output out, const Tile* tile, const int v, const uint row, const uint column) {
  const size_t first = out.offset + row * out.ld + column;
#if QUANTIZED
  Column columns[LANES];
  UNROLL for (int lane = 0; lane < LANES; ++lane) columns[lane] = column_of(out, column + lane);
#elif NVIDIA_SM && LANES * ELEMENT_BYTES == 16
  // The usual case, without a branch for each row.
  if (out.beta == 0 && ((size_t)out.data | (first | out.ld) * ELEMENT_BYTES) % 16 == 0) {
    UNROLL for (int i = 0; i < M0; ++i) {
      Result results[LANES];
      UNROLL for (int lane = 0; lane < LANES; ++lane) results[lane] = out.alpha * (float)tile->sums[i][v].lanes[lane];
      if (row + i < out.m) store_words((__global Element*)out.data + first + i * out.ld, results, LANES);
    }
    return;
  }
#endif
  UNROLL for (int i = 0; i < M0; ++i) {
    if (row + i >= out.m) continue;
    const Sum* sums = tile->sums[i][v].lanes;
    __global Element* c = (__global Element*)out.data + first + i * out.ld;
    Result results[LANES];
#if QUANTIZED
    if (!is_given(out.requantization)) {
      __global Sum* whole_sums = (__global Sum*)out.data + first + i * out.ld;
      UNROLL for (int lane = 0; lane < LANES; ++lane) whole_sums[lane] = sums[lane] + columns[lane].offset;
      continue;
    }
    UNROLL for (int lane = 0; lane < LANES; ++lane) results[lane] = requantize(out, columns[lane], sums[lane]);
#else
    UNROLL for (int lane = 0; lane < LANES; ++lane) results[lane] = out.alpha * (float)sums[lane];
    if (out.beta != 0) {
      Value old[LANES];
      load_run(old, c, LANES);
      UNROLL for (int lane = 0; lane < LANES; ++lane) results[lane] += out.beta * (float)old[lane];
    }
#endif
    store_run(c, results, LANES);
  }
}

// Writes the part of the tile that lies inside C. Vector v of each row goes to `column + v * column_step`.
INLINE void store_tile(const Output out, const Tile* tile, const uint row, const uint column, const uint column_step) {
  // Indexing by a variable moves an array from registers to memory, so the vector that the edge cuts is copied.
  Sums cut[M0];
  uint cut_column = out.n;
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    const uint at = column + v * column_step;
    if (at + LANES <= out.n) {
      store_vectors(out, tile, v, row, at);
    } else if (LANES > 1 && at < out.n) {
      UNROLL for (int i = 0; i < M0; ++i) cut[i].vector = tile->sums[i][v].vector;
      cut_column = at;
    }
  }
  UNROLL_BY(1) for (uint at = cut_column; at < out.n; ++at) {
    UNROLL_BY(1) for (uint i = 0; i < M0 && row + i < out.m; ++i) {
      store_sum(out, cut[i].lanes[at - cut_column], row + i, at);
    }
  }
}
