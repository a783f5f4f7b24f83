// CLBlast's GEMM calls in C++, for float and half. What we do not run goes to CLBlast's function of the same name,
// which thereby also gives each faulty call its own error code.

#include <CL/cl_half.h>
#include <clblast.h>
#include <dlfcn.h>

#include <algorithm>
#include <vector>

#include "runtime/clblast/interception.hpp"
#include "runtime/column_major.hpp"

namespace gemmsmith::runtime {
namespace {

using Call = PlanCache::Call;

template <auto Function>
auto* clblasts_own() {
  static auto* const next = [] {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(Function), &own);
    return reinterpret_cast<decltype(Function)>(dlsym(RTLD_NEXT, own.dli_sname));
  }();
  return next;
}

float as_float(float value) { return value; }
float as_float(cl_half value) { return cl_half_to_float(value); }

/// What is too large becomes negative, and is refused.
std::int64_t as_size(std::size_t value) { return static_cast<std::int64_t>(value); }

MatrixLayout matrix(std::size_t offset, std::size_t ld, std::size_t stride = 0) {
  return {as_size(offset), as_size(ld), as_size(stride)};
}

template <typename Element>
Operands operands_of(Element alpha, cl_mem a, cl_mem b, Element beta, cl_mem c) {
  return {.a = a, .b = b, .c = c, .alpha = as_float(alpha), .beta = as_float(beta)};
}

/// What all three routines are told first.
struct Head {
  clblast::Layout order;
  clblast::Transpose trans_a, trans_b;
  std::size_t m, n, k;
};

template <typename Element>
std::optional<clblast::StatusCode> run(const Head& head, std::size_t batches, std::span<Call> calls,
                                       const cl_command_queue* queue, cl_event* event) {
  Problem problem{as_size(head.m),
                  as_size(head.n),
                  as_size(head.k),
                  as_size(batches),
                  std::is_same_v<Element, float> ? DataType::f32 : DataType::f16,
                  head.trans_a != clblast::Transpose::kNo,
                  head.trans_b != clblast::Transpose::kNo,
                  false};
  if (head.order == clblast::Layout::kColMajor) {
    to_row_major(problem);
    for (Call& call : calls) {
      to_row_major(call.layout);
      to_row_major(call.operands);
    }
  }
  const std::optional<cl_int> status = intercept(queue, problem, calls, event);
  return status ? std::optional(static_cast<clblast::StatusCode>(*status)) : std::nullopt;
}

/// The one strided call that does the same, if there is one.
std::optional<Call> as_strided(const std::vector<Call>& calls) {
  if (calls.size() < 2) return std::nullopt;
  Call all = calls.front();
  for (MatrixLayout Layout::*each : {&Layout::a, &Layout::b, &Layout::c}) {
    MatrixLayout& own = all.layout.*each;
    if (own.offset < 0 || (calls[1].layout.*each).offset < own.offset) return std::nullopt;
    own.stride = (calls[1].layout.*each).offset - own.offset;
    for (std::size_t i = 1; i < calls.size(); ++i) {
      const std::int64_t offset = (calls[i].layout.*each).offset;
      if (offset < 0 || offset - (calls[i - 1].layout.*each).offset != own.stride) return std::nullopt;
    }
  }
  const auto scales_alike = [&](const Call& call) {
    return call.operands.alpha == all.operands.alpha && call.operands.beta == all.operands.beta;
  };
  return std::ranges::all_of(calls, scales_alike) ? std::optional(all) : std::nullopt;
}

/// Batches that are not evenly spaced, or differ in alpha or beta, take a launch each. CLBlast needs only one, which is
/// better for many small ones.
template <typename Element>
std::optional<clblast::StatusCode> run_batches(const Head& head, std::vector<Call> calls, const cl_command_queue* queue,
                                               cl_event* event) {
  constexpr std::size_t kFewBatches = 8;
  constexpr double kLargeProduct = 256 * 256 * 256;
  if (std::optional<Call> strided = as_strided(calls)) {
    return run<Element>(head, calls.size(), {&*strided, 1}, queue, event);
  }
  const double product = static_cast<double>(head.m) * static_cast<double>(head.n) * static_cast<double>(head.k);
  if (calls.size() > kFewBatches && product < kLargeProduct) calls.clear();
  return run<Element>(head, 1, calls, queue, event);
}

}  // namespace
}  // namespace gemmsmith::runtime

namespace clblast {

namespace ours = gemmsmith::runtime;

// NOLINTBEGIN(readability-identifier-naming, misc-misplaced-const): the signatures are CLBlast's
template <typename T>
StatusCode Gemm(const Layout layout, const Transpose a_transpose, const Transpose b_transpose, const size_t m,
                const size_t n, const size_t k, const T alpha, const cl_mem a_buffer, const size_t a_offset,
                const size_t a_ld, const cl_mem b_buffer, const size_t b_offset, const size_t b_ld, const T beta,
                cl_mem c_buffer, const size_t c_offset, const size_t c_ld, cl_command_queue* queue, cl_event* event,
                cl_mem temp_buffer) {
  ours::Call call{{ours::matrix(a_offset, a_ld), ours::matrix(b_offset, b_ld), ours::matrix(c_offset, c_ld)},
                  ours::operands_of(alpha, a_buffer, b_buffer, beta, c_buffer)};
  if (const auto status = ours::run<T>({layout, a_transpose, b_transpose, m, n, k}, 1, {&call, 1}, queue, event)) {
    return *status;
  }
  return ours::clblasts_own<&Gemm<T>>()(layout, a_transpose, b_transpose, m, n, k, alpha, a_buffer, a_offset, a_ld,
                                        b_buffer, b_offset, b_ld, beta, c_buffer, c_offset, c_ld, queue, event,
                                        temp_buffer);
}

template <typename T>
StatusCode GemmBatched(const Layout layout, const Transpose a_transpose, const Transpose b_transpose, const size_t m,
                       const size_t n, const size_t k, const T* alphas, const cl_mem a_buffer, const size_t* a_offsets,
                       const size_t a_ld, const cl_mem b_buffer, const size_t* b_offsets, const size_t b_ld,
                       const T* betas, cl_mem c_buffer, const size_t* c_offsets, const size_t c_ld,
                       const size_t batch_count, cl_command_queue* queue, cl_event* event) {
  std::vector<ours::Call> calls;
  for (size_t i = 0; i < batch_count; ++i) {
    calls.push_back(
        {{ours::matrix(a_offsets[i], a_ld), ours::matrix(b_offsets[i], b_ld), ours::matrix(c_offsets[i], c_ld)},
         ours::operands_of(alphas[i], a_buffer, b_buffer, betas[i], c_buffer)});
  }
  if (const auto status =
          ours::run_batches<T>({layout, a_transpose, b_transpose, m, n, k}, std::move(calls), queue, event)) {
    return *status;
  }
  return ours::clblasts_own<&GemmBatched<T>>()(layout, a_transpose, b_transpose, m, n, k, alphas, a_buffer, a_offsets,
                                               a_ld, b_buffer, b_offsets, b_ld, betas, c_buffer, c_offsets, c_ld,
                                               batch_count, queue, event);
}

template <typename T>
StatusCode GemmStridedBatched(const Layout layout, const Transpose a_transpose, const Transpose b_transpose,
                              const size_t m, const size_t n, const size_t k, const T alpha, const cl_mem a_buffer,
                              const size_t a_offset, const size_t a_ld, const size_t a_stride, const cl_mem b_buffer,
                              const size_t b_offset, const size_t b_ld, const size_t b_stride, const T beta,
                              cl_mem c_buffer, const size_t c_offset, const size_t c_ld, const size_t c_stride,
                              const size_t batch_count, cl_command_queue* queue, cl_event* event) {
  ours::Call call{{ours::matrix(a_offset, a_ld, a_stride), ours::matrix(b_offset, b_ld, b_stride),
                   ours::matrix(c_offset, c_ld, c_stride)},
                  ours::operands_of(alpha, a_buffer, b_buffer, beta, c_buffer)};
  if (const auto status =
          ours::run<T>({layout, a_transpose, b_transpose, m, n, k}, batch_count, {&call, 1}, queue, event)) {
    return *status;
  }
  return ours::clblasts_own<&GemmStridedBatched<T>>()(
      layout, a_transpose, b_transpose, m, n, k, alpha, a_buffer, a_offset, a_ld, a_stride, b_buffer, b_offset, b_ld,
      b_stride, beta, c_buffer, c_offset, c_ld, c_stride, batch_count, queue, event);
}
// NOLINTEND(readability-identifier-naming, misc-misplaced-const)

#define GEMMSMITH_INSTANTIATE(T)                                                                                    \
  template StatusCode Gemm(Layout, Transpose, Transpose, size_t, size_t, size_t, T, cl_mem, size_t, size_t, cl_mem, \
                           size_t, size_t, T, cl_mem, size_t, size_t, cl_command_queue*, cl_event*, cl_mem);        \
  template StatusCode GemmBatched(Layout, Transpose, Transpose, size_t, size_t, size_t, const T*, cl_mem,           \
                                  const size_t*, size_t, cl_mem, const size_t*, size_t, const T*, cl_mem,           \
                                  const size_t*, size_t, size_t, cl_command_queue*, cl_event*);                     \
  template StatusCode GemmStridedBatched(Layout, Transpose, Transpose, size_t, size_t, size_t, T, cl_mem, size_t,   \
                                         size_t, size_t, cl_mem, size_t, size_t, size_t, T, cl_mem, size_t, size_t, \
                                         size_t, size_t, cl_command_queue*, cl_event*)

GEMMSMITH_INSTANTIATE(float);
GEMMSMITH_INSTANTIATE(cl_half);

}  // namespace clblast
