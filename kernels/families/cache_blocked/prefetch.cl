// Brings the next blocks of A and B into the cache, spread over the time that the present ones take.

#define STEP_K (QUANTIZED ? 4 : 1)                  // what one instruction takes of K
#define LINE_STEPS (64 / (STEP_K * ELEMENT_BYTES))  // in a cache line
#define TURN_STEPS 16                               // the most between two turns of prefetching

typedef struct {
  Input a, b;
  uint done, steps;
  uint interval;        // in steps of a tile along K
  bool runs_in_copies;  // with few rows, copying a block takes as long as multiplying it
} Prefetch;

// One step's worth. A transposed B has its lines along K, so there it takes only some columns, and others each time.
INLINE void prefetch_b(Prefetch* p) {
  if (p->done == p->steps) return;
#if QUANT_BITS
  PREFETCH((const __global uchar*)p->b.data + p->done * (N0 * QUANT_BITS / 8));
#elif PACKED
  UNROLL for (uint x = 0; x < N0; x += LINE_STEPS) PREFETCH(p->b.data + (p->done * N0 + x) * STEP_K);
#elif TRANS_B
  UNROLL for (uint x = 0; x < N0; x += LINE_STEPS) PREFETCH(address(p->b, p->done % LINE_STEPS + x, p->done * STEP_K));
#else
  UNROLL for (uint i = 0; i < STEP_K; ++i) {
    UNROLL for (uint x = 0; x < N0; x += 64 / ELEMENT_BYTES) PREFETCH(address(p->b, x, p->done * STEP_K + i));
  }
#endif
  ++p->done;
}

// What these rows will need next at this step. A transposed A has its lines along the rows, so each takes another k.
INLINE void prefetch_a(const Prefetch* p, const uint row, const uint step) {
  if (row + M0 > p->a.extent) return;
  UNROLLED(i, M0, PREFETCH(address(p->a, row + i, step * STEP_K + (TRANS_A ? (row + i) % (TURN_STEPS * STEP_K) : 0))));
}
