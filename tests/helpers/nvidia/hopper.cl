// Stands in for kernels/families/internal/hopper.cl. Nothing runs in the background, so the order of the phases is
// tested on a GPU only. Items exchange their registers through `supplied`, which the emulation adds to each kernel.

#define SUPPLIED_WORDS 6

INLINE uint flat_item(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

INLINE uint exchange(__local uint* supplied, const uint value, const uint item) {
  barrier(CLK_LOCAL_MEM_FENCE);
  supplied[flat_item()] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  return supplied[item];
}

// The product of the lowest elements of two words.
INLINE Sum product_of(const uint a, const uint b) {
#if QUANTIZED
  return (Value)a * (RhsValue)b;
#elif defined(DTYPE_BF16) || defined(DTYPE_F32)
  return as_float(a << 16) * as_float(b << 16);
#else
  return vload_half(0, (const half*)&a) * vload_half(0, (const half*)&b);
#endif
}

typedef ulong MBarrier;
#define init_mbarrier(mbarrier, arrivals)
#define arrive_if(condition, mbarrier)
#define arrive_for_if(condition, mbarrier, arrivals)
#define await_phase(mbarrier, phase) barrier(CLK_LOCAL_MEM_FENCE)
#define begin_wgmmas()
#define end_wgmmas()
#define await_earlier_wgmmas()
#define fence_for_async_proxy()
#define sync_warp() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define is_elected() (get_local_id(0) % 32 == 0)
#define sync_items(count) sync_warp()
#define add_in_order atomic_add
#define load_in_order(word) atomic_add(word, 0)

#define shuffle_from(value, item) exchange(supplied, value, flat_item() / 32 * 32 + (item))
#define opaque(value) (value)
#define opaque_local(pointer) (pointer)
#define local_address(pointer) (uint)(size_t)(pointer)
#define LARGE_LOCAL_ARRAY(Type, name, count) __local Type name[count] __attribute__((aligned(128)))
#define KEEP_REGISTERS(count)
#define TAKE_REGISTERS(count)

// In lines of 64 or 128 bytes, the 2 or 3 bits of an address from bit 7 on flip those from bit 4 on.
INLINE uint swizzled_byte(const uint byte, const uint line) { return byte ^ (byte / 128 % (line / 16) * 16); }

// Rows are exchanged as distances, since a pointer does not fit a word.
INLINE void store_supplied(__local uint* supplied, __local uchar* row, const uint4 words) {
  const uint item = get_local_id(0) % 32, each[4] = {words.x, words.y, words.z, words.w};
  for (int i = 0; i < 4; ++i) {
    const int distance = shuffle_from(local_address(row), 8 * i + item / 4) - local_address(row);
    ((__local uint*)(row + distance))[item % 4] = each[i];
  }
}

#define store_matrices(row, words) store_supplied(supplied, row, words)

INLINE float2 as_floats(const uint halves) { return vload_half2(0, (const half*)&halves); }

INLINE uint as_halves(const float2 floats) {
  uint halves;
  vstore_half2_rte(floats, 0, (half*)&halves);
  return halves;
}

#define subtract_halves(x, y) as_halves(as_floats(x) - as_floats(y))
#define multiply_halves(x, y) as_halves(as_floats(x) * as_floats(y))
#define multiply_add_halves(x, y, z) as_halves(fma(as_floats(x), as_floats(y), as_floats(z)))
#define and_or(x, y, z) ((x) & (y) | (z))
