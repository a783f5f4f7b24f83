// The copy engine takes only rows that are aligned to 16 bytes, and the loaders copy others at a fraction of its rate.
// So this copies A or B first, with each row padded to whole runs of 16 bytes. The manifest asks for it where that
// pays: the launch costs as much as nine slow slabs of each work-group, and each megabyte as much as one more.

#define RUN_ELEMENTS (16 / ELEMENT_BYTES)

// An item has two runs, so that more loads overlap. `rows` counts those of one batch.
__kernel __attribute__((reqd_work_group_size(256, 1, 1))) void align_rows(INPUT_PARAMETERS(given),
                                                                          __global uint4* restrict aligned,
                                                                          const uint runs, const uint rows,
                                                                          const uint columns) {
  const uint first = get_group_id(0) * 512 + get_local_id(0), row_runs = CEIL_DIV(columns, RUN_ELEMENTS);
  uint4 loaded[2];
  UNROLL for (int i = 0; i < 2; ++i) {
    const uint run = min(first + 256 * i, runs - 1), row = run / row_runs, column = run % row_runs * RUN_ELEMENTS;
    const Input in = INPUT(given, row / rows, rows, true);
    const __global uchar* from = (const __global uchar*)address(in, row % rows, column);
    const int early = (size_t)from % 16, bytes = min(columns - column, (uint)RUN_ELEMENTS) * ELEMENT_BYTES + early;
    loaded[i] =
        shifted(load_start_of_run(from - early, bytes), load_start_of_run(from - early + 16, bytes - 16), early);
  }
  UNROLL for (int i = 0; i < 2; ++i) {
    if (first + 256 * i < runs) aligned[first + 256 * i] = loaded[i];
  }
}
