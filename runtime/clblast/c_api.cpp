// CLBlast's GEMM calls in C. Some builds of it bind these to its own C++ calls, so replacing only those is not enough.

#include <clblast.h>
#include <clblast_c.h>

namespace {

template <typename Routine, typename... Rest>
CLBlastStatusCode in_cpp(Routine routine, CLBlastLayout layout, CLBlastTranspose a_transpose,
                         CLBlastTranspose b_transpose, Rest... rest) try {
  return static_cast<CLBlastStatusCode>(routine(static_cast<clblast::Layout>(layout),
                                                static_cast<clblast::Transpose>(a_transpose),
                                                static_cast<clblast::Transpose>(b_transpose), rest...));
} catch (...) {
  return CLBlastUnknownError;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define GEMMSMITH_HEAD \
  CLBlastLayout layout, CLBlastTranspose a_transpose, CLBlastTranspose b_transpose, size_t m, size_t n, size_t k

#define GEMMSMITH_DEFINE(gemm, T)                                                                                     \
  CLBlastStatusCode gemm##WithTempBuffer(GEMMSMITH_HEAD, T alpha, cl_mem a_buffer, size_t a_offset, size_t a_ld,      \
                                         cl_mem b_buffer, size_t b_offset, size_t b_ld, T beta, cl_mem c_buffer,      \
                                         size_t c_offset, size_t c_ld, cl_command_queue* queue, cl_event* event,      \
                                         cl_mem temp_buffer) {                                                        \
    return in_cpp(clblast::Gemm<T>, layout, a_transpose, b_transpose, m, n, k, alpha, a_buffer, a_offset, a_ld,       \
                  b_buffer, b_offset, b_ld, beta, c_buffer, c_offset, c_ld, queue, event, temp_buffer);               \
  }                                                                                                                   \
  CLBlastStatusCode gemm(GEMMSMITH_HEAD, T alpha, cl_mem a_buffer, size_t a_offset, size_t a_ld, cl_mem b_buffer,     \
                         size_t b_offset, size_t b_ld, T beta, cl_mem c_buffer, size_t c_offset, size_t c_ld,         \
                         cl_command_queue* queue, cl_event* event) {                                                  \
    return gemm##WithTempBuffer(layout, a_transpose, b_transpose, m, n, k, alpha, a_buffer, a_offset, a_ld, b_buffer, \
                                b_offset, b_ld, beta, c_buffer, c_offset, c_ld, queue, event, nullptr);               \
  }                                                                                                                   \
  CLBlastStatusCode gemm##Batched(GEMMSMITH_HEAD, const T* alphas, cl_mem a_buffer, const size_t* a_offsets,          \
                                  size_t a_ld, cl_mem b_buffer, const size_t* b_offsets, size_t b_ld, const T* betas, \
                                  cl_mem c_buffer, const size_t* c_offsets, size_t c_ld, size_t batch_count,          \
                                  cl_command_queue* queue, cl_event* event) {                                         \
    return in_cpp(clblast::GemmBatched<T>, layout, a_transpose, b_transpose, m, n, k, alphas, a_buffer, a_offsets,    \
                  a_ld, b_buffer, b_offsets, b_ld, betas, c_buffer, c_offsets, c_ld, batch_count, queue, event);      \
  }                                                                                                                   \
  CLBlastStatusCode gemm##StridedBatched(                                                                             \
      GEMMSMITH_HEAD, T alpha, cl_mem a_buffer, size_t a_offset, size_t a_ld, size_t a_stride, cl_mem b_buffer,       \
      size_t b_offset, size_t b_ld, size_t b_stride, T beta, cl_mem c_buffer, size_t c_offset, size_t c_ld,           \
      size_t c_stride, size_t batch_count, cl_command_queue* queue, cl_event* event) {                                \
    return in_cpp(clblast::GemmStridedBatched<T>, layout, a_transpose, b_transpose, m, n, k, alpha, a_buffer,         \
                  a_offset, a_ld, a_stride, b_buffer, b_offset, b_ld, b_stride, beta, c_buffer, c_offset, c_ld,       \
                  c_stride, batch_count, queue, event);                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

GEMMSMITH_DEFINE(CLBlastSgemm, float)
GEMMSMITH_DEFINE(CLBlastHgemm, cl_half)

CLBlastStatusCode CLBlastClearCache() { return static_cast<CLBlastStatusCode>(clblast::ClearCache()); }
