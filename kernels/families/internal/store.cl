// Writes a tile to C.

// Does `body` for each row i of the tile that lies inside C, with `at` at its element in `column`.
#define FOR_EACH_ROW(out, column, body) \
  {                                     \
    size_t at = out.offset + column;    \
    UNROLLED(i, M0, {                   \
      if (has_row(out, i)) body;        \
      at += out.ld;                     \
    });                                 \
  }

#if !(QUANTIZED && HAS_EPILOGUE)
#if NVIDIA_SM
// The first results as the elements that fill one word.
INLINE uint word_of(const Result* results) {
  uint word;
#if QUANTIZED
  word = as_uint(GATHER(uchar, 4, results));
#elif HALF_STORAGE && NVIDIA_SM >= 80
  asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(results[0]), "f"(results[1]));
#elif HALF_STORAGE
  STORE(2, results, (half*)&word);
#elif defined(DTYPE_BF16) && NVIDIA_SM >= 80
  asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(word) : "f"(results[0]), "f"(results[1]));
#elif defined(DTYPE_BF16)
  word = as_uint(TO_BF16(2, GATHER(float, 2, results)));
#else
  word = as_uint(results[0]);
#endif
  return word;
}

// NVIDIA makes a wide store only of whole words, and only where it is told that the address is aligned.
INLINE void store_words(__global Element* to, const Result* results, const int count) {
  uint words[4];
  UNROLL for (int w = 0; w < count * ELEMENT_BYTES / 4; ++w) words[w] = word_of(results + w * 4 / ELEMENT_BYTES);
  if (count * ELEMENT_BYTES == 16) *(__global uint4*)to = GATHER(uint, 4, words);
  if (count * ELEMENT_BYTES == 8) *(__global uint2*)to = GATHER(uint, 2, words);
  if (count * ELEMENT_BYTES == 4) *(__global uint*)to = words[0];
}
#endif

INLINE void store_results(__global Element* to, const Result* results) {
#if NVIDIA_SM && LANES * ELEMENT_BYTES >= 4
  const int wide = LANES * ELEMENT_BYTES > 16 ? 16 / ELEMENT_BYTES : LANES;
  if ((size_t)to % (wide * ELEMENT_BYTES) == 0) {
    UNROLL for (int at = 0; at < LANES; at += wide) store_words(to + at, results + at, wide);
    return;
  }
  if (wide >= 8 && (size_t)to % (4 * ELEMENT_BYTES) == 0) {
    UNROLL for (int at = 0; at < LANES; at += 4) store_words(to + at, results + at, 4);
    return;
  }
#endif
  STORE(LANES, results, to);
}
#else
#define store_results(to, results) STORE_FINALS(LANES, results, to)
#endif

// `store_vector` writes to element `at` of C and on. `store_vectors` does so for vector v of each row inside C.
#if HAS_EPILOGUE
#if NVIDIA_SM && !QUANTIZED
#define READ_FINALS(width, to, from)                                                                  \
  if ((size_t)(from) % (width * ELEMENT_BYTES) == 0) {                                                \
    FETCH_ALIGNED(width, to, from);                                                                   \
  } else if (width == 8 && (size_t)(from) % (4 * ELEMENT_BYTES) == 0) {                               \
    UNROLL for (int four = 0; four + 4 <= width; four += 4) FETCH_ALIGNED(4, to + four, from + four); \
  } else {                                                                                            \
    FETCH(width, to, from);                                                                           \
  }
#else
#define READ_FINALS FETCH_FINALS
#endif

INLINE void store_vector(const Output out, const Column* columns, const Sums vector, const size_t at) {
  Sum sums[LANES];
  SCATTER(LANES, vector, sums);
  Result results[LANES];
  FINISH(LANES, results, out, columns, sums, at, READ_FINALS);
  store_results((__global Final*)out.data + at, results);
}
#elif QUANTIZED
INLINE void store_vector(const Output out, const Column* columns, const Sums vector, const size_t at) {
  Sum sums[LANES];
  SCATTER(LANES, vector, sums);
  if (is_given(out.requantization)) {
    Result results[LANES];
    UNROLLED(lane, LANES, results[lane] = requantize(out, columns[lane], sums[lane]));
    store_results((__global Element*)out.data + at, results);
  } else {
    UNROLLED(lane, LANES, ((__global Sum*)out.data)[at + lane] = sums[lane] + columns[lane].offset);
  }
}
#endif

#define HAS_SHORT_REQUANTIZATION (NVIDIA_SM && QUANTIZED && !HAS_EPILOGUE && LANES == 8)

#if HAS_SHORT_REQUANTIZATION
#if IS_UNSIGNED
#define PACK_TWO "cvt.pack.sat.u8.s32.b32"
#define SATURATE_FOUR convert_uchar4_sat
#else
#define PACK_TWO "cvt.pack.sat.s8.s32.b32"
#define SATURATE_FOUR convert_char4_sat
#endif

// `requantize` before it saturates, for a scale under a quarter. Its two roundings are then one addition to the wide
// product: half of the last place that is kept, and 2^30 with the sign of the sum.
INLINE int scale_down(const Column column, const Sum sum) {
  const int x = as_int(sum + column.offset);
  int high = (1 << (column.shift - 2)) + (x >> 31);
  uint low = as_uint(x) & 1U << 31 | 1U << 30;
#if NVIDIA_SM >= 75
  asm("mad.lo.cc.u32 %1, %2, %3, %1; madc.hi.s32 %0, %2, %3, %0;"
      : "+r"(high), "+r"(low)
      : "r"(x), "r"(column.multiplier));
#else
  high = (upsample(high, low) + (long)x * column.multiplier) >> 32;
#endif
  return high >> (column.shift - 1);
}

INLINE uint pack_saturated(const int* four) {
#if NVIDIA_SM >= 75
  uint word;
  asm("{ .reg .b32 upper; " PACK_TWO " upper, %4, %3, 0; " PACK_TWO " %0, %2, %1, upper; }"
      : "=r"(word)
      : "r"(four[0]), "r"(four[1]), "r"(four[2]), "r"(four[3]));
  return word;
#else
  return as_uint(SATURATE_FOUR(GATHER(int, 4, four)));
#endif
}

// The usual case, in a quarter of the instructions. Returns whether this is one.
INLINE bool store_scaled_down(const Output out, const Tile* tile, const int v, const uint column,
                              const Column* columns) {
  bool is_usual = ((size_t)out.data | (out.offset + column) | out.ld) % LANES == 0;
  UNROLLED(lane, LANES, is_usual &= columns[lane].shift >= 2);
  if (!is_usual) return false;
  UNROLL for (int i = 0; i < M0; ++i) {
    int results[LANES];
    UNROLLED(lane, LANES, results[lane] = scale_down(columns[lane], tile->sums[i][v][lane]) + out.c_zero);
    const uint2 words = {pack_saturated(results), pack_saturated(results + 4)};
    if (has_row(out, i)) *(__global uint2*)(out.data + out.offset + i * out.ld + column) = words;
  }
  return true;
}
#endif

#if HAS_EPILOGUE || QUANTIZED
INLINE void store_vectors(const Output out, const Tile* tile, const int v, const uint column) {
  Column columns[LANES];
  UNROLLED(lane, LANES, columns[lane] = column_of(out, column + lane));
#if HAS_SHORT_REQUANTIZATION
  if (store_scaled_down(out, tile, v, column, columns)) return;
#endif
  FOR_EACH_ROW(out, column, store_vector(out, columns, tile->sums[i][v], at));
}
#else
INLINE void scale_by_alpha(Result* results, const Output out, const Sums vector) {
  SCATTER(LANES, vector, results);
  UNROLLED(lane, LANES, results[lane] *= out.alpha);
}

INLINE void store_vector(const Output out, const Sums vector, const size_t at) {
  __global Element* c = (__global Element*)out.data + at;
  Result results[LANES];
  scale_by_alpha(results, out, vector);
  if (out.beta != 0) {
    Value old[LANES];
    FETCH(LANES, old, c);
    UNROLLED(lane, LANES, results[lane] += out.beta * (float)old[lane]);
  }
  store_results(c, results);
}

INLINE void store_vectors(const Output out, const Tile* tile, const int v, const uint column) {
#if NVIDIA_SM && LANES * ELEMENT_BYTES == 16
  // The usual case, without a branch for each row.
  const size_t first = out.offset + column;
  if (out.beta == 0 && ((size_t)out.data | (first | out.ld) * ELEMENT_BYTES) % 16 == 0) {
    UNROLL for (int i = 0; i < M0; ++i) {
      Result results[LANES];
      scale_by_alpha(results, out, tile->sums[i][v]);
      if (has_row(out, i)) store_words((__global Element*)out.data + first + i * out.ld, results, LANES);
    }
    return;
  }
#endif
  FOR_EACH_ROW(out, column, store_vector(out, tile->sums[i][v], at));
}
#endif

// For a lane that is not a constant.
INLINE Sum lane_of(const Sums vector, const uint wanted) {
  Sum lanes[LANES];
  SCATTER(LANES, vector, lanes);
  Sum sum = lanes[0];
  UNROLLED(lane, LANES, sum = lane == wanted ? lanes[lane] : sum);
  return sum;
}

#define VECTOR_BYTES (LANES * ELEMENT_BYTES)
#define HAS_STRAIGHT_STORE                                               \
  (NVIDIA_SM && !QUANTIZED && VECTOR_BYTES >= 4 && VECTOR_BYTES <= 16 && \
   (HAS_EPILOGUE || TRANSPOSED_PRODUCT || STORES_STRAIGHT))

#if HAS_STRAIGHT_STORE
INLINE bool can_store_straight(const Output out, const uint column, const uint column_step) {
  size_t addresses = (size_t)out.data | (out.offset | out.ld) * ELEMENT_BYTES;
#if HAS_EPILOGUE
  addresses |= (size_t)out.float_bias | (size_t)out.residual | (size_t)out.gate;
#endif
  return out.beta == 0 && addresses % VECTOR_BYTES == 0 && column + (VECTORS - 1) * column_step + LANES <= out.n;
}

// With a predicate in place of a branch, into which the compiler would move the loads that the results come from.
INLINE void store_words_if(const bool condition, __global Element* to, const Result* results) {
#if NVIDIA_SM >= 80
  uint words[4] = {0};
  UNROLL for (int w = 0; w < VECTOR_BYTES / 4; ++w) words[w] = word_of(results + w * 4 / ELEMENT_BYTES);
#define STORE_IF(bytes, what)                                                                                   \
  if (VECTOR_BYTES == bytes)                                                                                    \
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.global" what "; }" ::"r"((uint)condition), "l"(to), \
               "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]))
  STORE_IF(16, ".v4.u32 [%1], {%2, %3, %4, %5}");
  STORE_IF(8, ".v2.u32 [%1], {%2, %3}");
  STORE_IF(4, ".u32 [%1], %2");
#else
  if (condition) store_words(to, results, LANES);
#endif
}

// The usual case has no branch, so that all loads of the epilogue overlap. Rows past the edge load from the last one.
INLINE void store_straight(Output out, const Tile* tile, const uint column, const uint column_step) {
  out.beta = 0;
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    UNROLL for (int i = 0; i < M0; ++i) {
      const size_t at = out.offset + min((uint)i, out.m - 1 - out.row) * out.ld + column + v * column_step;
      Result results[LANES];
#if HAS_EPILOGUE
      Value biases[LANES];
#if TILE_HAS_BIASES
      const ushort8 bits = as_ushort8(tile->biases[v]);
      TAKE(8, biases, FROM_BITS(8, bits));
#else
      if (HAS_BIAS) FETCH_ALIGNED(LANES, biases, out.float_bias + column + v * column_step);
#endif
      Column columns[LANES];
      UNROLLED(lane, LANES, columns[lane] = ((Column){out.scale, HAS_BIAS ? biases[lane] : 0}));
      Sum sums[LANES];
      SCATTER(LANES, tile->sums[i][v], sums);
      FINISH(LANES, results, out, columns, sums, at, FETCH_ALIGNED);
#else
      scale_by_alpha(results, out, tile->sums[i][v]);
#endif
      store_words_if(has_row(out, i), (__global Element*)out.data + at, results);
    }
  }
}
#endif

// Starts to bring a word that the epilogue will read into the nearest cache, since a small GEMM would wait for it at
// its end. A true prefetch reaches only the second cache, whereas a copy that nobody reads passes through the first.
#if NVIDIA_SM >= 80
INLINE void prefetch_word(const __global void* from, __local uint* unread) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"((uint)(size_t)unread), "l"((size_t)from & ~3UL));
}
#else
#define prefetch_word(from, unread)
#endif

#if HAS_EPILOGUE
INLINE void prefetch_finals(const Output out, const size_t at, __local uint* unread) {
  if (HAS_GATE) prefetch_word(out.gate + at, unread);
  if (HAS_RESIDUAL) prefetch_word(out.residual + at, unread);
}
#endif

// That for the bias, the gate and the residual of a tile.
#if HAS_EPILOGUE && NVIDIA_SM >= 80 && !QUANTIZED
#define PREFETCH_EPILOGUE(output, column, column_step) \
  __local uint unread[32];                             \
  prefetch_epilogue((Output)output, column, column_step, unread + get_local_id(0) % 32)

INLINE void prefetch_epilogue(const Output out, const uint column, const uint column_step, __local uint* unread) {
  if (!has_row(out, 0)) return;
  UNROLL for (int v = 0; v < VECTORS; ++v) {
    const uint x = min(column + v * column_step, out.n - 1);
    if (HAS_BIAS) prefetch_word(out.float_bias + x, unread);
    UNROLL for (int i = 0; i < M0; ++i)
        prefetch_finals(out, out.offset + min((uint)i, out.m - 1 - out.row) * out.ld + x, unread);
  }
}
#else
#define PREFETCH_EPILOGUE(output, column, column_step)
#endif

// Writes the part of the tile that lies inside C, from `row` on. Vector v of each row goes to
// `column + v * column_step`, so a step of LANES gives adjacent columns.
INLINE void store_tile(const Output c, const Tile* tile, const uint row, const uint column, const uint column_step) {
  const Output out = from_row(c, row);
#if HAS_STRAIGHT_STORE
  if (!has_row(out, 0)) return;
  if (can_store_straight(out, column, column_step)) {
    store_straight(out, tile, column, column_step);
    return;
  }
#endif
  // The edge cuts at most one vector of a row, so one copy of the code for that serves them all.
  Sums cut[M0];
  UNROLLED(i, M0, cut[i] = tile->sums[i][0]);
  uint cut_column = out.n;
  UNROLLED(v, VECTORS, {
    const uint first = column + v * column_step;
    if (first + LANES <= out.n) {
      store_vectors(out, tile, v, first);
    } else if (first < out.n) {
      UNROLLED(i, M0, cut[i] = tile->sums[i][v]);
      cut_column = first;
    }
  });
#if LANES > 1
  UNROLL_BY(1) for (uint x = cut_column; x < out.n; ++x) {
    FOR_EACH_ROW(out, x, store_sum_at(out, lane_of(cut[i], x - cut_column), at, x));
  }
#endif
}
