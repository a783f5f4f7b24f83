// The packed layout, the same for A and B. The matrix is cut into blocks of x0 by K0 and padded with zeros. `group`
// neighbouring strips of blocks share a packed row, and their blocks alternate along it:
//
//   packed row 0:  | x0 k0 | x1 k0 | x0 k1 | x1 k1 | ...      xN kM: strip N, block M along k
//   packed row 1:  | x2 k0 | x3 k0 | x2 k1 | x3 k1 | ...      (group = 2)
//
// A block is stored as lines, which run along k or along x. If `interleaved`, lines alternate instead of whole blocks.

typedef struct {
  int x0;
  int group;
  int interleaved;
  int k_contiguous;
} Packing;

INLINE int line_length(const Packing p) { return p.k_contiguous ? K0 : p.x0; }
// From one line of a block to the next, and from one block of a strip to the next, in elements.
INLINE int line_pitch(const Packing p) { return line_length(p) * (p.interleaved ? p.group : 1); }
INLINE int block_pitch(const Packing p) { return p.x0 * K0 * p.group; }

// Where the first block of a strip lies in the packed matrix, in elements.
typedef struct {
  size_t row;
  uint column;
  size_t offset;
} Strip;

INLINE Strip locate_strip(const Packing p, const uint strip, const uint batch, const uint extent, const uint depth) {
  const size_t row = (size_t)batch * CEIL_DIV(extent, p.x0 * p.group) + strip / p.group;
  const uint column = strip % p.group * (p.interleaved ? line_length(p) : p.x0 * K0);
  const Strip located = {row, column, row * block_pitch(p) * CEIL_DIV(depth, K0) + column};
  return located;
}
