// How cache_blocked writes a tile of sums to C.

#define REQUANTIZES (QUANTIZED && !HAS_EPILOGUE)

#if REQUANTIZES
typedef WIDE(int, LANES) Ints;

// The `Column` of each of a panel's.
typedef struct {
  Ints offsets[VECTORS], multipliers[VECTORS], shifts[VECTORS];
  bool is_usual;  // all scales are under a half
} Scales;

INLINE void load_scales(Scales* scales, const Output out, const uint first_column) {
  scales->is_usual = true;
  for (uint x = 0; x < N0; ++x) {
    const Column column = column_of(out, min(first_column + x, out.n - 1));
    ((int*)scales->offsets)[x] = column.offset;
    ((int*)scales->multipliers)[x] = column.multiplier;
    ((int*)scales->shifts)[x] = column.shift;
    scales->is_usual &= column.shift >= 1;
  }
}

// `requantize` for the usual scales. The compiler makes slow vectors of that one.
INLINE WIDE(ELEMENT, LANES) requantize_vector(const Scales* scales, const int v, const Sums sums, const int c_zero) {
  const Ints x = WIDE(as_int, LANES)(sums + WIDE(as_uint, LANES)(scales->offsets[v]));
  const WIDE(long, LANES) product = CONVERT(long, x) * CONVERT(long, scales->multipliers[v]);
  const Ints high = CONVERT(int, (product + (1L << 30)) >> 31), rounding = (Ints)1 << (scales->shifts[v] - 1);
  const Ints magnitude = CONVERT(
      int, (CONVERT(uint, high < 0 ? -high : high) + CONVERT(uint, rounding)) >> CONVERT(uint, scales->shifts[v]));
  Ints result = high < 0 ? -magnitude : magnitude;
  const Ints lowest = LOWEST_ELEMENT - c_zero, highest = lowest + 255;
  result = result < lowest ? lowest : result;
  return CONVERT(ELEMENT, (result > highest ? highest : result) + c_zero);
}

// Returns how many columns it stored.
INLINE uint store_requantized(const Output out, const Scales* scales, const Tile* tile, const uint column,
                              const uint columns) {
  if (!scales->is_usual) return 0;
  FOR_ALL_VECTORS(
      i, v, if (has_row(out, i) && v * LANES < columns) {
        const WIDE(ELEMENT, LANES) results = requantize_vector(scales, v, tile->sums[i][v], out.c_zero);
        __global Element* to = (__global Element*)out.data + out.offset + i * out.ld + column + v * LANES;
        if (v < columns / LANES) {
          WIDE(vstore, LANES)(results, 0, to);
        } else {
          UNROLL_BY(1) for (uint lane = 0; lane < columns % LANES; ++lane) to[lane] = ((const Element*)&results)[lane];
        }
      });
  return columns;
}
#else
// The usual case, straight from the registers and without a branch for each row. Returns how many columns it stored.
INLINE uint store_whole_vectors(Output out, const Tile* tile, const uint column, const uint columns) {
  if (!has_row(out, M0 - 1)) return 0;
    // As constants, these remove the tests from `store_vectors`.
#if !QUANTIZED
  if (out.beta != 0) return 0;
  out.beta = 0;
#endif
  out.row = 0;
  out.m = M0;
  UNROLLED(v, VECTORS, if (v < columns / LANES) store_vectors(out, tile, v, column + v * LANES));
  return columns / LANES * LANES;
}
#endif

typedef Sums KeptSums[M0][VECTORS];

INLINE void store_rest(const Output out, const __local KeptSums* kept, const uint column, const uint stored,
                       const uint columns) {
  UNROLL_BY(1) for (int i = 0; i < M0 && has_row(out, i); ++i) {
    const __local Sum* sums = (const __local Sum*)(*kept)[i];
    for (size_t x = stored; x < columns; ++x)
      store_sum_at(out, sums[x], out.offset + i * out.ld + column + x, column + x);
  }
}
