// Copies blocks of A and B into local memory, as words of 32 bits. A word is one step along K: a float, or four bytes.

// What A's bytes and its zero point gain on the way, so that they suit `add_dots`.
#if defined(DTYPE_QASYMM8)
#define A_MOVE (-128)
#elif defined(DTYPE_U8S8_PER_CHANNEL)
#define A_MOVE 0
#else
#define A_MOVE 128
#endif

#ifndef QUANT_BITS
#define QUANT_BITS 0
#endif

// What is already in the form that a tile reads stays where it is.
#define COPIES_A (ELEMENT_BYTES < 4)
#define COPIES_B (!PACKED || ELEMENT_BYTES == 2 || QUANT_BITS)
#if COPIES_A
#define A_SPACE const __local
#else
#define A_SPACE const __global
#endif
#if COPIES_B
#define B_SPACE const __local
#else
#define B_SPACE const __global
#endif

// A square of LANES by LANES. Each round moves one bit of an element's lane into the number of its line.
INLINE void transpose(Sums* lines) {
  UNROLL for (int bit = 1; bit < LANES; bit *= 2) {
    Sums given[LANES];
    UNROLLED(i, LANES, given[i] = lines[i]);
    UNROLL for (int i = 0; i < LANES / 2; ++i) {
      lines[i] = (Sums)(given[2 * i].even, given[2 * i + 1].even);
      lines[i + LANES / 2] = (Sums)(given[2 * i].odd, given[2 * i + 1].odd);
    }
  }
}

// LANES words from place `at` of a stored line on, where the lines of bytes along x count in fours.
INLINE Sums load_words(const Input in, const uint line, const uint at, const uint flip) {
#if QUANTIZED
  const __global uchar* from =
      (const __global uchar*)(in.k_contiguous ? address(in, line, 4 * at) : address(in, at, 4 * line));
  Sums words = 0;
  if (in.k_contiguous) {
    words = WIDE(as_uint, LANES)(WIDE(vload, LANES)(0, (const __global float*)from));
  } else {
    UNROLL for (int i = 0; i < 4; ++i) words |= CONVERT(uint, WIDE(vload, LANES)(0, from + i * in.ld)) << 8 * i;
  }
  return words ^ flip * 0x01010101U;
#else
  return LOAD(LANES, in.data + line * in.ld + at);
#endif
}

INLINE Sum load_word(const Input in, const uint x, const uint step, const uint depth, const uint flip) {
#if QUANTIZED
  uint word = 0;
  for (uint k = 4 * step; k < min(4 * step + 4, depth); ++k) word |= ((uchar)*address(in, x, k) ^ flip) << k % 4 * 8;
  return word;
#else
  return load_one(address(in, x, step));
#endif
}

// Copies `width` rows of A or columns of B into lines that are `pitch` apart, and run `along_k` or along x. `left` is
// how much of K there is from the block on. Up to a whole square past the edges, it writes words that mean nothing.
INLINE void copy_block(__local Sum* to, const uint pitch, const bool along_k, const Input in, const uint width,
                       const uint depth, const uint left, const uint flip, Prefetch* next) {
  const uint steps = CEIL_DIV(depth, STEP_K);
  const uint lines = in.k_contiguous ? width : depth / STEP_K,
             length = CEIL_DIV(in.k_contiguous ? steps : width, LANES) * LANES;
  // A vector that passes the end of a line lands in the next lines, which is harmless except at the matrix's end.
  const uint overrun = sub_sat(in.k_contiguous ? length * STEP_K : length, in.k_contiguous ? left : in.extent);
  const uint safe = sub_sat(in.k_contiguous ? in.extent : left, (uint)CEIL_DIV(overrun, in.ld));
  const uint whole = min(lines, in.k_contiguous ? safe : safe / STEP_K);
  if (along_k == in.k_contiguous) {
    UNROLL_BY(1) for (uint line = 0; line < whole; ++line) {
      if (next->runs_in_copies && line % 2 == 0) prefetch_b(next);
      UNROLL_BY(1) for (uint at = 0; at < length; at += LANES) {
        *(__local Sums*)(to + line * pitch + at) = load_words(in, line, at, flip);
      }
    }
  } else {
    UNROLL_BY(1) for (uint line = 0; line < whole; line += LANES) {
      UNROLL_BY(1) for (uint at = 0; at < length; at += LANES) {
        if (next->runs_in_copies)
          for (int i = 0; i < LANES / VECTORS / 2; ++i) prefetch_b(next);
        Sums square[LANES];
        UNROLLED(i, LANES, square[i] = load_words(in, min(line + i, whole - 1), at, flip));
        transpose(square);
        UNROLLED(i, LANES, *(__local Sums*)(to + (at + i) * pitch + line) = square[i]);
      }
    }
  }
  if (whole == lines && depth % STEP_K == 0) return;
  UNROLL_BY(1) for (uint x = 0; x < width; ++x) {
    const uint first = !in.k_contiguous ? whole : x < whole ? depth / STEP_K : 0;
    UNROLL_BY(1) for (uint step = first; step < steps; ++step) {
      to[along_k ? x * pitch + step : step * pitch + x] = load_word(in, x, step, depth, flip);
    }
  }
}

#if QUANTIZED
INLINE Sum sum_of_row(const __local Sum* row, const uint steps) {
  Sums sums = 0;
  for (uint step = 0; step < steps; step += LANES) {
    Sum exists[LANES];
    UNROLLED(lane, LANES, exists[lane] = step + lane < steps ? 0x01010101U : 0);
    sums = add_dots(sums, *(const __local Sums*)(row + step), GATHER(SUM, LANES, exists));
  }
  Sum lanes[LANES], sum = 0;
  SCATTER(LANES, sums, lanes);
  UNROLLED(lane, LANES, sum += lanes[lane]);
  return sum;
}

INLINE void sum_columns(Sums* sums, B_SPACE Sums* block, const uint steps) {
  UNROLLED(v, VECTORS, sums[v] = 0);
  for (uint step = 0; step < steps; ++step)
    UNROLLED(v, VECTORS, sums[v] = add_dots(sums[v], 0x01010101U, block[step * VECTORS + v]));
}
#endif

#if QUANT_BITS
// From the form of internal/panels.cl. `quants` are those at `done` along K, and `scales` the panel's first.
INLINE void expand_blocks(__local Sums* to, const __global uint* quants, const __global ushort* scales, const uint done,
                          const uint depth) {
  UNROLL_BY(1) for (uint block = 0; block < CEIL_DIV(depth, BLOCK_K); ++block) {
    UNROLL_BY(1) for (uint v = 0; v < VECTORS; ++v) {
      const Sums first = factors_at(scales + v * LANES, done / BLOCK_K + block, 0);
      const Sums second = factors_at(scales + v * LANES, done / BLOCK_K + block, 1);
      __local Sums* lines = to + block * BLOCK_K * VECTORS + v;
      UNROLL for (uint k = 0; k < BLOCK_K; k += 4) {
        const Words four = four_quants_at(quants + block * BLOCK_WORDS * PANEL + v * LANES, k);
        UNROLLED(i, 4, lines[(k + i) * VECTORS] = weights_at(four, i, has_second_factor(k) ? second : first, second));
      }
    }
  }
}
#endif
