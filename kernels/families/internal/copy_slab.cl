// How one warp copies a slab into the layout of boxes.cl, where the copy engine does not.

// The part of a matrix from the corner of a slab on, in bytes.
typedef struct {
  const __global uchar* corner;
  size_t line_stride, element_stride;
  int lines, bytes;  // that exist
  uint run;          // the most bytes that are aligned everywhere, and that no edge cuts; 0 if the lines run across
} Source;

INLINE Source source_at(const Boxes boxes, Input in, uint x, const uint k, const uint depth) {
  in.ld = opaque(in.ld);
  x = opaque(x);
  const bool is_as_stored = boxes.along_k == in.k_contiguous;
  const int x_left = min(in.extent - x, (uint)boxes.width), k_left = min(depth - k, (uint)SLAB_K);
  Source source = {(const __global uchar*)address(in, x, k), (is_as_stored ? in.ld : 1) * ELEMENT_BYTES,
                   (is_as_stored ? 1 : in.ld) * ELEMENT_BYTES, boxes.along_k ? x_left : k_left,
                   (boxes.along_k ? k_left : x_left) * ELEMENT_BYTES};
  const uint misalignment = (size_t)in.data | source.line_stride | source.bytes | 16;
  source.run = is_as_stored ? misalignment & -misalignment : 0;
  return source;
}

// Whether the lines are copied from the aligned address before each, and then shifted into place.
INLINE bool is_shifted(const Source source) { return ELEMENT_BYTES < 4 && source.run != 0 && source.run < 8; }

// In each turn, so many neighbouring `items` write neighbouring runs of `run` bytes.
INLINE uint lines_in_turn(const Boxes boxes, const int items, const int run) { return items * run / line_bytes(boxes); }

INLINE uint place_in_box(const Boxes boxes, const int items, const int run, const uint turn, const uint item) {
  const uint done = turn * items * run;  // the swizzle repeats after 1024 bytes
  return swizzled(boxes, done % 1024 + item * run) + done / 1024 * 1024;
}

#define COPY_RUNS(items, run, turns_at_once)                                                                          \
  UNROLL_BY(1) for (int box = 0; box < box_count(boxes); ++box) {                                                     \
    const int line = item * run / line_bytes(boxes), byte = box * line_bytes(boxes) + item * run % line_bytes(boxes); \
    const int lines_left = byte < source.bytes ? source.lines - line : 0;                                             \
    const __global uchar* from = source.corner + line * source.line_stride + byte;                                    \
    UNROLL_BY(turns_at_once) for (uint turn = 0; turn < box_bytes(boxes) / (items * run); ++turn) {                   \
      const int lines_done = turn * lines_in_turn(boxes, items, run);                                                 \
      if (boxes.along_k && lines_done >= source.lines - line) continue;                                               \
      copy_run(slab + box * box_bytes(boxes) + place_in_box(boxes, items, run, turn, item), from, run,                \
               lines_done < lines_left);                                                                              \
      from += lines_in_turn(boxes, items, run) * source.line_stride;                                                  \
    }                                                                                                                 \
  }

// Four warps call this, for a source with runs of 16 bytes.
INLINE void copy_slab_together(__local uchar* slab, const Boxes boxes, const Source source, const uint item) {
  COPY_RUNS(128, 16, 16);
}

// Each line gets the 16-byte runs from the aligned address before it on. It then lacks its end, which `shift_slab`
// adds.
INLINE void copy_unshifted(__local uchar* slab, const Boxes boxes, const Source source, const uint item) {
  UNROLL_BY(1) for (int box = 0; box < box_count(boxes); ++box) {
    const int line = item * 16 / line_bytes(boxes), byte = box * line_bytes(boxes) + item * 16 % line_bytes(boxes);
    const __global uchar* from = source.corner + line * source.line_stride + byte;
    UNROLL_BY(8) for (uint turn = 0; turn < box_bytes(boxes) / (32 * 16); ++turn) {
      const bool exists = line + (int)(turn * lines_in_turn(boxes, 32, 16)) < source.lines;
      if (boxes.along_k && !exists) continue;
      const int early = (size_t)from % 16;
      copy_start_of_run(slab + box * box_bytes(boxes) + place_in_box(boxes, 32, 16, turn, item), from - early,
                        exists ? clamp(source.bytes - byte + early, 0, 16) : 0);
      from += lines_in_turn(boxes, 32, 16) * source.line_stride;
    }
  }
}

// The 16 bytes that start so many into `low`.
INLINE uint4 shifted(const uint4 low, const uint4 high, const uint bytes) {
  const uint8 both = (uint8)(low, high), by_eight = (bytes & 8) != 0 ? both.s23456777 : both;
  const uint8 by_four = (bytes & 4) != 0 ? by_eight.s12345677 : by_eight;
  return convert_uint4(upsample(by_four.s1234, by_four.s0123) >> bytes % 4 * 8);
}

// The run that follows a line as it was copied, and how far the line must move. Lines count through all boxes.
typedef struct {
  uint4 run;
  uint early;
} LineEnd;

INLINE LineEnd end_of_line(const Boxes boxes, const Source source, const uint index) {
  const int line = index % lines_in_box(boxes), byte = (index / lines_in_box(boxes) + 1) * line_bytes(boxes);
  const __global uchar* from = source.corner + line * source.line_stride + byte;
  const int early = (size_t)from % 16;
  const LineEnd end = {load_start_of_run(from - early, line < source.lines ? source.bytes - byte + early : 0), early};
  return end;
}

// Once the whole warp's runs have arrived. An item takes a line at a time, and loads the next one's end meanwhile.
INLINE void shift_slab(__local uchar* slab, const Boxes boxes, const Source source) {
  const uint lines = boxes.along_k ? source.lines : slab_bytes(boxes) / line_bytes(boxes);
  const uint item = opaque(get_local_id(0)) % 32;
  LineEnd next = end_of_line(boxes, source, min(item, lines - 1));
  UNROLL_BY(1) for (uint line = item; line < lines; line += 32) {
    const LineEnd end = next;
    next = end_of_line(boxes, source, min(line + 32, lines - 1));
#define RUN(i) (*(__local uint4*)(slab + (swizzled(boxes, line * line_bytes(boxes)) ^ 16 * (i))))
    uint4 runs[5] = {0, 0, 0, 0, RUN(0)};
    UNROLL for (int first = 0; first < line_bytes(boxes) / 16; first += 4) {
      runs[0] = runs[4];
      UNROLL for (int i = 1; i <= 4; ++i) runs[i] = 16 * (first + i) < line_bytes(boxes) ? RUN(first + i) : end.run;
      UNROLL for (int i = 0; i < 4; ++i) RUN(first + i) = shifted(runs[i], runs[i + 1], end.early);
    }
#undef RUN
  }
}

// From single bytes. Those past an edge are loaded from the edge and then dropped, since without branches the loads of
// many words overlap.
INLINE uint gather_word_at(const Source source, const int line, const int byte) {
  const __global uchar* first = source.corner + min(line, source.lines - 1) * source.line_stride;
  uint word = 0;
  UNROLL for (int at = 0; at < 4; ++at) {
    const uint element = first[(uint)min(byte + at, source.bytes - 1) * source.element_stride];
    word |= element * (byte + at < source.bytes) << 8 * at;
  }
  return word;
}

// For a transposed 8-bit A, whose lines must run along k.
INLINE void gather_slab(__local uchar* slab, const Boxes boxes, const Source source, const uint item) {
  UNROLL_BY(1) for (uint line = 0; line < source.lines; line += 8) {
    uint words[8];
    UNROLL for (int i = 0; i < 8; ++i) words[i] = gather_word_at(source, line + i, item * 4);
    UNROLL for (int i = 0; i < 8; ++i) * (__local uint*)(slab + line * 128 + place_in_box(boxes, 32, 4, i, item)) =
        words[i];
  }
  fence_for_async_proxy();
}

// Zeros stand in for what lies past the end of K.
INLINE void copy_slab(__local uchar* slab, const Boxes boxes, const Source source) {
  const uint item = opaque(get_local_id(0)) % 32;
  if (source.run == 16) {
    COPY_RUNS(32, 16, 16);
  } else if (source.run == 8) {
    COPY_RUNS(32, 8, 4);
  } else if (ELEMENT_BYTES == 4) {
    COPY_RUNS(32, 4, 8);
  } else if (QUANTIZED && source.run == 0) {
    gather_slab(slab, boxes, source, item);
  } else {
    copy_unshifted(slab, boxes, source, item);
  }
}
