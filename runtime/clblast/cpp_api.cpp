// CLBlast's GEMM calls in C++, for float and half. What we do not run goes to CLBlast's function of the same name,
// which thereby also gives each faulty call its own error code.

#include <CL/cl_half.h>
#include <clblast.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <vector>

#include "runtime/clblast/interception.hpp"
#include "runtime/column_major.hpp"

namespace gemmsmith::runtime {
namespace {

using Call = PlanCache::Call;

/// The function that has the name of ours in the program's CLBlast, which may be a plug-in's own. We do not link one,
/// since that would then serve the whole process.
void* namesake_of(void* ours) {
  Dl_info own{};
  dladdr(ours, &own);
  if (void* next = dlsym(RTLD_NEXT, own.dli_sname)) return next;
  std::vector<std::string> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* each, std::size_t /*size*/, void* names) {
        static_cast<std::vector<std::string>*>(names)->emplace_back(each->dlpi_name);
        return 0;
      },
      &loaded);
  for (const std::string& name : loaded) {
    void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    if (void* found = dlsym(library, own.dli_sname); found != nullptr && found != ours) {
      return found;  // it stays loaded
    }
    dlclose(library);
  }
  // A linker leaves CLBlast out if we have all that the program calls.
  void* library = dlopen("libclblast.so.1", RTLD_LAZY);
  return library != nullptr ? dlsym(library, own.dli_sname) : nullptr;
}

template <auto Function>
cl_int by_clblast(auto... arguments) {
  static auto* const theirs = reinterpret_cast<decltype(Function)>(namesake_of(reinterpret_cast<void*>(Function)));
  return static_cast<cl_int>(theirs != nullptr ? theirs(arguments...) : clblast::StatusCode::kNotImplemented);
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
clblast::StatusCode run(const Head& head, std::size_t batches, std::span<Call> calls, const cl_command_queue* queue,
                        cl_event* event, const auto& theirs) {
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
  return static_cast<clblast::StatusCode>(intercept(queue, problem, calls, event, std::cref(theirs)));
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
  return ours::run<T>({layout, a_transpose, b_transpose, m, n, k}, 1, {&call, 1}, queue, event, [&] {
    return ours::by_clblast<&Gemm<T>>(layout, a_transpose, b_transpose, m, n, k, alpha, a_buffer, a_offset, a_ld,
                                      b_buffer, b_offset, b_ld, beta, c_buffer, c_offset, c_ld, queue, event,
                                      temp_buffer);
  });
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
  const std::optional<ours::Call> strided = ours::as_strided(calls);
  if (strided) calls.assign(1, *strided);
  return ours::run<T>({layout, a_transpose, b_transpose, m, n, k}, strided ? batch_count : 1, calls, queue, event, [&] {
    return ours::by_clblast<&GemmBatched<T>>(layout, a_transpose, b_transpose, m, n, k, alphas, a_buffer, a_offsets,
                                             a_ld, b_buffer, b_offsets, b_ld, betas, c_buffer, c_offsets, c_ld,
                                             batch_count, queue, event);
  });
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
  return ours::run<T>({layout, a_transpose, b_transpose, m, n, k}, batch_count, {&call, 1}, queue, event, [&] {
    return ours::by_clblast<&GemmStridedBatched<T>>(layout, a_transpose, b_transpose, m, n, k, alpha, a_buffer,
                                                    a_offset, a_ld, a_stride, b_buffer, b_offset, b_ld, b_stride, beta,
                                                    c_buffer, c_offset, c_ld, c_stride, batch_count, queue, event);
  });
}

StatusCode ClearCache() {
  ours::forget_contexts();
  return static_cast<StatusCode>(ours::by_clblast<&ClearCache>());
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
