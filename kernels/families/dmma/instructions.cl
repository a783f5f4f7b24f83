// The tensor cores in double precision, as inline PTX. The tests replace this file to run the family on any device.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// A warp multiplies 16 rows by 8 of K by 8 columns. Item 4g + t has k = t of rows g and g + 8 and then their k = t + 4;
// k = t and t + 4 of column g; and the sums of columns 2t and 2t + 1, in row g and then in row g + 8.
INLINE void dmma(double* sums, const double4 a, const double2 b) {
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
               : "d"(a.x), "d"(a.y), "d"(a.z), "d"(a.w), "d"(b.x), "d"(b.y));
}
