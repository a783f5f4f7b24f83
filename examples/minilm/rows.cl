// The kernels of the model that are no GEMMs. A work-group of ITEMS has one row.

#define ITEMS 32

#define REDUCE(shared, value, combine) \
  barrier(CLK_LOCAL_MEM_FENCE);        \
  shared[get_local_id(0)] = value;     \
  barrier(CLK_LOCAL_MEM_FENCE);        \
  value = shared[0];                   \
  for (int item = 1; item < ITEMS; ++item) value = combine(value, shared[item])
#define ADD(x, y) (x + y)
#define FOR_OWN(i, width) for (int i = get_local_id(0); i < width; i += ITEMS)

__kernel void layer_norm(__global const float* in, __global float* out, __global const float* scale,
                         __global const float* shift, const int width) {
  __local float shared[ITEMS];
  in += get_group_id(0) * width;
  out += get_group_id(0) * width;
  float sum = 0, squares = 0;
  FOR_OWN(i, width) sum += in[i];
  REDUCE(shared, sum, ADD);
  const float mean = sum / width;
  FOR_OWN(i, width) squares += (in[i] - mean) * (in[i] - mean);
  REDUCE(shared, squares, ADD);
  FOR_OWN(i, width) out[i] = (in[i] - mean) * rsqrt(squares / width + 1e-12f) * scale[i] + shift[i];
}

// Dimension 1 counts the heads, each of which has a square of `longest` by `longest`.
__kernel void softmax(__global float* scores, const int length, const int longest) {
  __local float shared[ITEMS];
  __global float* row = scores + (get_group_id(1) * longest + get_group_id(0)) * longest;
  float most = -INFINITY, sum = 0;
  FOR_OWN(i, length) most = fmax(most, row[i]);
  REDUCE(shared, most, fmax);
  FOR_OWN(i, length) sum += row[i] = exp(row[i] - most);
  REDUCE(shared, sum, ADD);
  FOR_OWN(i, length) row[i] /= sum;
}
