// The tensor cores take bytes only along k, so this copies each column of an 8-bit B to a row of `packed_ld` bytes.
// Behind a batch's rows lie the sums of its columns. A work-group has 32 columns, and PACKERS items share each.

__kernel __attribute__((reqd_work_group_size(32, PACKERS, 1))) void pack_columns(INPUT_PARAMETERS(b),
                                                                                 __global uchar* restrict packed,
                                                                                 const long3 packed_layout,
                                                                                 const uint n, const uint k) {
  const uint column = get_global_id(0), depth = column < n ? k : 0;
  const Input b = INPUT(b, get_group_id(2), n, TRANS_B);
  packed += get_group_id(2) * packed_layout.z;

  uint sum = 0;
  for (uint first = get_local_id(1) * FRAGMENT_K; first < depth; first += PACKERS * FRAGMENT_K) {
    uint words[4];
    UNROLL for (int w = 0; w < 4; ++w) {
      words[w] = gather_word(b, column, first + w * WORD_K, depth);
      UNROLL for (int i = 0; i < 4; ++i) sum += (RhsValue)(words[w] >> 8 * i);
    }
    *(__global Fragment*)(packed + column * packed_layout.y + first) = GATHER(uint, 4, words);
  }

  __local uint sums[PACKERS][32];
  sums[get_local_id(1)][get_local_id(0)] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(1) != 0) return;
  for (int packer = 1; packer < PACKERS; ++packer) sum += sums[packer][get_local_id(0)];
  ((__global uint*)(packed + n * packed_layout.y))[column] = sum;
}
