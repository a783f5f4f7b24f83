// Reads fragments of A where the caller put it. A quad has QUAD_ROWS rows, which `row_of` names.

INLINE bool rows_are_aligned(const Input a, const uint bytes) {
  return a.k_contiguous && ((size_t)a.data | a.ld * ELEMENT_BYTES) % bytes == 0;
}

// How many steps `load_step` can read.
INLINE uint whole_steps(const Input a, const uint depth) {
  return rows_are_aligned(a, sizeof(Fragment)) ? depth / STEP_K : 0;
}

// A fragment of each of the rows.
INLINE void load_step(Fragment* fragments, const Input a, const uint step) {
  UNROLL for (int i = 0; i < QUAD_ROWS; ++i) {
    fragments[i] = *(const __global Fragment*)(address(a, row_of(a, i), place_in_quad() * FRAGMENT_K) + step * STEP_K);
  }
}

// The same for any step of any A, with zeros past `depth`.
INLINE void load_padded_step(Fragment* fragments, const Input a, const uint step, const uint depth) {
  const uint k = step * STEP_K + place_in_quad() * FRAGMENT_K;
  if (rows_are_aligned(a, sizeof(uint)) && k + FRAGMENT_K <= depth) {
    UNROLL for (int i = 0; i < QUAD_ROWS; ++i) fragments[i] =
        vload4(0, (const __global uint*)address(a, row_of(a, i), k));
    return;
  }
  UNROLL for (int i = 0; i < QUAD_ROWS; ++i) {
    uint words[4];
    UNROLL for (int w = 0; w < 4; ++w) words[w] = gather_word(a, row_of(a, i), k + w * WORD_K, depth);
    fragments[i] = GATHER(uint, 4, words);
  }
}

// The first operand of the first or second instruction of a step, from fragments i and i + 1.
INLINE uint4 a_operand(const Fragment* fragments, const int i, const bool is_second) {
  const Fragment upper = fragments[i], lower = fragments[i + 1];
  return is_second ? (uint4)(upper.z, lower.z, upper.w, lower.w) : (uint4)(upper.x, lower.x, upper.y, lower.y);
}
