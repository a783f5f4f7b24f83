// Copies B into the layout of fragments.cl, padded with zeros. A work-group has one strip, with an item for each slot
// along dimension 0. A quantized strip needs one work-group along dimension 1, which sums its columns.

__kernel __attribute__((reqd_work_group_size(STRIP_COLUMNS, PACKERS, 1))) void pack_fragments(
    INPUT_PARAMETERS(b), __global Fragment* restrict packed, const uint strips, const uint steps, const uint n,
    const uint k) {
  const uint slot = get_local_id(0), column = get_group_id(0) * STRIP_COLUMNS + column_in_slot(slot);
  const Input b = INPUT(b, get_group_id(2), n, TRANS_B);
  const uint depth = column < n ? k : 0;
  const size_t strip = get_group_id(2) * get_num_groups(0) + get_group_id(0);
  __global Fragment* panel = packed + strip / strips * panel_fragments(strips, steps);

  uint sum = 0;
  for (uint index = get_global_id(1); index < 4 * steps; index += get_global_size(1)) {
    const uint step = index / 4, fragment = index % 4;
    uint words[4];
    UNROLL for (int w = 0; w < 4; ++w) {
      // `mma` takes an item's own fragment. `wgmma` reads local memory, where fragment p has to hold word p of all
      // four.
      const uint word = FOR_WGMMA ? 4 * w + fragment : 4 * fragment + w;
      words[w] = gather_word(b, min(column, n - 1), step * STEP_K + word * WORD_K, depth);
#if QUANTIZED
      UNROLL for (int i = 0; i < 4; ++i) sum += (RhsValue)(words[w] >> 8 * i);
#endif
    }
    const uint place = FOR_WGMMA ? fragment ^ slot / 2 % 4 : fragment;  // its "64-byte swizzle"
    panel[((size_t)step * strips + strip % strips) * BLOCK_FRAGMENTS + slot * 4 + place] = GATHER(uint, 4, words);
  }

#if QUANTIZED
  __local uint sums[PACKERS][STRIP_COLUMNS];
  sums[get_local_id(1)][slot] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(1) != 0) return;
  for (int packer = 1; packer < PACKERS; ++packer) sum += sums[packer][slot];
  ((__global uint*)(panel + (size_t)steps * strips * BLOCK_FRAGMENTS))[column % (strips * STRIP_COLUMNS)] = sum;
#endif
}
