// Reads A or B where the caller put it. Both are seen the same way: x runs over the rows of A or the columns of B,
// and k over the dimension that they share. A block is x0 by K0 values, held as block[j * x0 + i] for k + j and x + i.

// The kernel parameters that "@A" and "@B" in a manifest's argument list fill. A layout is (offset, ld, stride).
#define INPUT_PARAMETERS(name) const __global Element *restrict name##_data, const long3 name##_layout

#define INPUT(name, batch, extent, k_contiguous) \
  { name##_data + name##_layout.x + (batch)*name##_layout.z, (uint)name##_layout.y, extent, k_contiguous }

typedef struct {
  const __global Element* data;
  size_t ld;
  uint extent;       // m for A, n for B
  int k_contiguous;  // a plain A or a transposed B
} Input;

INLINE const __global Element* address(const Input in, const uint x, const uint k) {
  return in.k_contiguous ? in.data + x * in.ld + k : in.data + k * in.ld + x;
}

// Places a line that runs along k, for x + i, in a block.
INLINE void place_k_line(Value* block, const int x0, const int i, const Value* line) {
  UNROLL for (int j = 0; j < K0; ++j) block[j * x0 + i] = line[j];
}

// The fast way, for the first `whole_blocks`. Where x + i is past the edge the values are meaningless, but they only
// reach sums that are never stored.
INLINE void load_block(Value* block, const Input in, const int x0, const uint x, const uint k) {
  if (in.k_contiguous) {
    UNROLL for (int i = 0; i < x0; ++i) {
      Value line[K0];
      load_run(line, address(in, min(x + i, in.extent - 1), 0) + k, K0);
      place_k_line(block, x0, i, line);
    }
  } else {
    UNROLL for (int j = 0; j < K0; ++j) load_run(block + j * x0, address(in, x, k + j), x0);
  }
}

// How many blocks along k `load_block` can read at x. A run that passes the end of a stored row lands in the next
// rows, which is harmless until those would lie past the end of the matrix.
INLINE uint whole_blocks(const Input in, const int x0, const uint x, const uint depth) {
  if (in.k_contiguous || x + x0 <= in.extent) return depth / K0;
  const uint rows_overrun = CEIL_DIV(x + x0 - in.extent, (uint)in.ld);
  return (depth - min(depth, rows_overrun)) / K0;
}

// The careful way, for any block: zeros stand in for whatever lies outside the matrix.
INLINE void load_padded_block(Value* block, const Input in, const int x0, const uint x, const uint k,
                              const uint depth) {
  for (int j = 0; j < K0; ++j) {
    for (int i = 0; i < x0; ++i) {
      block[j * x0 + i] = x + i < in.extent && k + j < depth ? load_one(address(in, x + i, k + j)) : (Value)0;
    }
  }
}
