// The kernels of the two example models that are no GEMMs. A work-group of ITEMS has one row.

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

__kernel void rms_norm(__global const float* in, __global float* out, __global const float* scale, const int width,
                       const float epsilon) {
  __local float shared[ITEMS];
  in += get_group_id(0) * width;
  out += get_group_id(0) * width;
  float squares = 0;
  FOR_OWN(i, width) squares += in[i] * in[i];
  REDUCE(shared, squares, ADD);
  FOR_OWN(i, width) out[i] = in[i] * rsqrt(squares / width + epsilon) * scale[i];
}

// Dimension 1 counts batches of `rows` by `longest` scores. The first row sees `seen` of its `length` keys. With a
// `group`, the rows see one more key after each so many.
__kernel void softmax(__global float* scores, const int rows, const int longest, const int length, int seen,
                      const int group) {
  __local float shared[ITEMS];
  __global float* row = scores + (get_group_id(1) * rows + get_group_id(0)) * longest;
  if (group > 0) seen += get_group_id(0) / group;
  float most = -INFINITY, sum = 0;
  FOR_OWN(i, seen) most = fmax(most, row[i]);
  REDUCE(shared, most, fmax);
  FOR_OWN(i, seen) sum += row[i] = exp(row[i] - most);
  REDUCE(shared, sum, ADD);
  FOR_OWN(i, length) row[i] = i < seen ? row[i] / sum : 0;
}

// Queries that share their keys are the rows of one product, so they lie as [keys' head][token][width], with `room`
// for so many tokens. This is the place there of element i of a token's row.
int grouped_place(const int i, const int width, const int room) {
  return (i / width * room + get_group_id(0)) * width + i % width;
}

// Rotates the keys in their cache, and the queries on their way into groups. `turns` has a cosine and a sine for each
// position and each pair of a head.
__kernel void rotate_heads(__global const float2* queries, __global float2* grouped, __global float2* keys,
                           __global const float2* turns, const int first_position, const int pairs, const int key_heads,
                           const int group, const int room) {
  const int position = first_position + get_group_id(0);
  queries += get_group_id(0) * key_heads * group * pairs;
  keys += position * key_heads * pairs;
  turns += position * pairs;
#define ROTATED(v) (v * turns[i % pairs].x + (float2)(-v.y, v.x) * turns[i % pairs].y)
  FOR_OWN(i, key_heads * pairs) keys[i] = ROTATED(keys[i]);
  FOR_OWN(i, key_heads * group * pairs) grouped[grouped_place(i, group * pairs, room)] = ROTATED(queries[i]);
}

__kernel void ungroup(__global const float* grouped, __global float* out, const int width, const int key_heads,
                      const int room) {
  FOR_OWN(i, width) out[get_group_id(0) * width + i] = grouped[grouped_place(i, width / key_heads, room)];
}
