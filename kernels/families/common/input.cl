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

// Where x is past the edge, the last row or column stands in. It only reaches sums that are never stored.
INLINE const __global Element* clamped_address(const Input in, const uint x, const uint k) {
  return address(in, min(x, in.extent - 1), k);
}

// Places a line that runs along k in a block, as that of x + i.
INLINE void place_k_line(Value* block, const int x0, const int i, const Value* line) {
  UNROLLED(j, K0, block[j * x0 + i] = line[j]);
}

// Does MOVE for such a line, and places it in a block, from `first` on.
#define LOAD_K_LINE(MOVE, x0, first, from) \
  {                                        \
    Value k_line[K0];                      \
    IN_VECTORS(K0, MOVE, k_line, from);    \
    place_k_line(first, x0, 0, k_line);    \
  }

// How far apart the addresses for k and k + count are. Loops step pointers by this, since Mesa would otherwise work out
// each address anew, in 64 bits, at every turn.
INLINE size_t k_distance(const Input in, const uint count) { return in.k_contiguous ? count : count * in.ld; }

// From x to x + 1, unless that is past the edge.
INLINE size_t to_next_x(const Input in, const uint x) { return x + 1 >= in.extent ? 0 : in.k_contiguous ? in.ld : 1; }

// Loads the line of x, and moves `from` to the next one.
#define LOAD_NEXT_K_LINE(x0, first, in, x, from) \
  {                                              \
    LOAD_K_LINE(FETCH, x0, first, from);         \
    from += to_next_x(in, x);                    \
  }

// Loads the block at (x, k), which must be among the first `whole_blocks`. Where x + i is past the edge the values are
// meaningless, but they only reach sums that are never stored.
INLINE void load_block(Value* block, const Input in, const int x0, const uint x, const uint k) {
  if (in.k_contiguous) {
    UNROLLED_UP_TO(i, x0, LOAD_K_LINE(FETCH, x0, block + i, clamped_address(in, x + i, k)));
  } else {
    UNROLLED(j, K0, load_run(block + j * x0, address(in, x, k + j), x0));
  }
}

// The same for a loop that steps `corner`, the block's address, and with an x0 that expands to a number. LLVM takes
// minutes over a long chain of steps, so in a wide block each line is found from the corner.
#define LOAD_BLOCK(x0, block, in, x, corner)                                                              \
  {                                                                                                       \
    const __global Element* line = corner;                                                                \
    if (x0 > 16 && in.k_contiguous) {                                                                     \
      UNROLLED(i, x0, LOAD_K_LINE(FETCH, x0, block + i, line + min((uint)i, in.extent - 1 - x) * in.ld)); \
    } else if (in.k_contiguous) {                                                                         \
      UNROLLED(i, x0, LOAD_NEXT_K_LINE(x0, block + i, in, x + i, line));                                  \
    } else {                                                                                              \
      UNROLLED(j, K0, {                                                                                   \
        IN_VECTORS(x0, FETCH, block + j * x0, line);                                                      \
        line += in.ld;                                                                                    \
      });                                                                                                 \
    }                                                                                                     \
  }

// How many blocks along k those two can read at x. A run that passes the end of a stored row lands in the next
// rows, which is harmless until those would lie past the end of the matrix.
INLINE uint whole_blocks(const Input in, const int x0, const uint x, const uint depth) {
  if (in.k_contiguous || x + x0 <= in.extent) return depth / K0;
  const uint rows_overrun = CEIL_DIV(x + x0 - in.extent, (uint)in.ld);
  return (depth - min(depth, rows_overrun)) / K0;
}

// The element at (x, k), or zero if that lies outside the matrix.
INLINE Value padded_value(const Input in, const uint x, const uint k, const uint depth) {
  const Value value = load_one(clamped_address(in, x, min(k, depth - 1)));
  return x < in.extent && k < depth ? value : (Value)0;
}

// Loads any block, with zeros for whatever lies outside the matrix.
INLINE void load_padded_block(Value* block, const Input in, const int x0, const uint x, const uint k,
                              const uint depth) {
  UNROLLED(j, K0, UNROLLED_UP_TO(i, x0, block[j * x0 + i] = padded_value(in, x + i, k + j, depth)));
}

// A line along k, from `from`, of which `count` values exist and zeros stand in for the rest. It is placed in a block
// from `first` on.
INLINE void load_padded_k_line(Value* first, const int x0, const Input in, const __global Element* from,
                               const int count) {
  UNROLLED(j, K0, {
    const Value value = load_one(from);
    first[j * x0] = j < count ? value : (Value)0;
    from += j + 1 < count ? k_distance(in, 1) : 0;
  });
}
