__kernel void strips(__global const float* a, __global const float* b, __global float* c, int n, int k) {
  const size_t column = get_global_id(0), row = get_global_id(1) * ROWS;
  if (column >= n) return;  // the grid is rounded up to whole work-groups

  float sums[ROWS] = {0};
  for (size_t i = 0; i < k; ++i) {
    for (int r = 0; r < ROWS; ++r) sums[r] += a[(row + r) * k + i] * b[i * n + column];
  }
  for (int r = 0; r < ROWS; ++r) c[(row + r) * n + column] = sums[r];
}
