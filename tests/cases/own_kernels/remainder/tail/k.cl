__kernel void g(__global const float* a, __global const float* b, __global float* c, int n, int k) {
  const int j = get_global_id(0) * 8, i = get_global_id(1);
  if (j + 8 <= n) {
    float8 s = 0;
    for (int p = 0; p < k; ++p) s += a[i * k + p] * vload8(0, b + p * n + j);
    vstore8(s, 0, c + i * n + j);
  } else if (j < n)
    for (int t = 0; t < N_TAIL; ++t) {
      float s = 0;
      for (int p = 0; p < k; ++p) s += a[i * k + p] * b[p * n + j + t];
      c[i * n + j + t] = s;
    }
}
