// gemmsmith/gemmsmith.h, in terms of the C++ API.

#include <cstring>

#include "gemmsmith/gemmsmith.h"
#include "runtime/column_major.hpp"
#include "runtime/errors.hpp"
#include "runtime/plan_cache.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are those of the C API
struct gemmsmith_context {
  gemmsmith::runtime::Context context;
  gemmsmith::runtime::Selector selector;
  gemmsmith::runtime::PlanCache plans{context, selector};
};

struct gemmsmith_layer {
  gemmsmith::runtime::Layer layer;
  bool is_column_major;
};
// NOLINTEND(readability-identifier-naming)

namespace gemmsmith::runtime {
namespace {

static_assert(GEMMSMITH_F32_Q6_K == static_cast<int>(DataType::f32_q6_k) &&
              GEMMSMITH_F32_Q6_K + 1 == kDataTypes.size());
static_assert(GEMMSMITH_CLAMP == static_cast<int>(Activation::clamp));

/// Of a fixed size, so that running out of memory can be reported too.
struct LastError {
  std::array<char, 8192> text{};
  cl_int opencl_status = CL_SUCCESS;
};
thread_local LastError last_error;

gemmsmith_status failed(gemmsmith_status status, std::string_view text, cl_int opencl_status = CL_SUCCESS) {
  last_error = {{}, opencl_status};
  text.copy(last_error.text.data(), last_error.text.size() - 1);
  return status;
}

gemmsmith_status status_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::invalid_input: return GEMMSMITH_INVALID_INPUT;
    case Error::Kind::unsupported: return GEMMSMITH_UNSUPPORTED;
    case Error::Kind::build_failed: return GEMMSMITH_BUILD_FAILED;
    case Error::Kind::opencl: break;
  }
  return GEMMSMITH_OPENCL_ERROR;
}

template <typename Action>
gemmsmith_status attempt(Action action) noexcept try {
  with_public_errors(action);
  return GEMMSMITH_OK;
} catch (const Error& error) {
  return failed(status_of(error.kind()), error.what(), error.status());
} catch (const std::bad_alloc&) {
  return failed(GEMMSMITH_OUT_OF_MEMORY, "the host is out of memory");
} catch (const std::exception& error) {
  return failed(GEMMSMITH_INTERNAL_ERROR, error.what());
} catch (...) {
  return failed(GEMMSMITH_INTERNAL_ERROR, "an unknown exception");
}

/// The rest of the library speaks of the row-major product.
template <typename Action>
void in_order(bool is_column_major, Action action) try {
  action();
} catch (const Error& error) {
  if (!is_column_major) throw;
  throw Error(error.kind(), fmt::format("{} (in column-major order, exchange a with b, and m with n)", error.what()),
              error.status());
}

template <typename Object>
Object& required(Object* pointer, std::string_view name) {
  if (pointer == nullptr) throw InputError("{} is NULL", name);
  return *pointer;
}

/// A program that was built before the fields from `first_size` on were added passes a shorter struct, and gets their
/// defaults.
template <typename Struct>
Struct completed(const Struct* given, std::string_view name, Struct usual, std::size_t first_size = sizeof(Struct)) {
  if (given == nullptr) throw InputError("{} is NULL", name);
  std::size_t size = 0;
  std::memcpy(&size, given, sizeof size);
  if (size != sizeof(Struct) && size != first_size) {
    throw InputError("{} did not start from its GEMMSMITH_*_INIT, or is from a later release than this library", name);
  }
  std::memcpy(&usual, given, size);
  return usual;
}

gemmsmith_problem problem_of(const gemmsmith_problem* given, std::string_view name) {
  return completed(given, name, gemmsmith_problem GEMMSMITH_PROBLEM_INIT, offsetof(gemmsmith_problem, has_gate));
}

template <typename Value>
Value in_row_major(Value value, bool is_column_major) {
  if (is_column_major) to_row_major(value);
  return value;
}

struct RowMajorProblem {
  RowMajorProblem(const gemmsmith_problem& given, bool has_weights)
      : is_column_major(given.order == GEMMSMITH_COLUMN_MAJOR) {
    if (!is_column_major && given.order != GEMMSMITH_ROW_MAJOR) throw InputError("{} is no order", given.order);
    problem = in_row_major(
        Problem{given.m, given.n, given.k, given.batches, static_cast<DataType>(given.dtype), given.trans_a != 0,
                given.trans_b != 0, has_weights, given.has_bias != 0, static_cast<Activation>(given.activation),
                given.has_residual != 0, given.float_output != 0, given.has_gate != 0},
        is_column_major);
    check_problem(problem);
    if (given.layout == nullptr) return;
    const auto matrix = [](const gemmsmith_matrix_layout& each) {
      return MatrixLayout{each.offset, each.ld, each.stride};
    };
    layout = in_row_major(Layout{matrix(given.layout->a), matrix(given.layout->b), matrix(given.layout->c)},
                          is_column_major);
  }

  bool is_column_major;
  Problem problem;
  std::optional<Layout> layout;
};

Operands operands_of(const gemmsmith_operands* pointer, bool is_column_major) {
  const auto given =
      completed(pointer, "operands", gemmsmith_operands GEMMSMITH_OPERANDS_INIT, offsetof(gemmsmith_operands, gate));
  const Requantization requantization{given.multiplier, given.shift};
  return in_row_major(
      Operands{.a = given.a,
               .b = given.b,
               .c = given.c,
               .alpha = given.alpha,
               .beta = given.beta,
               .bias = given.bias,
               .requantization = given.multiplier != 0 ? std::optional(requantization) : std::nullopt,
               .channel_requantization = given.channel_requantization,
               .a_zero = given.a_zero,
               .b_zero = given.b_zero,
               .c_zero = given.c_zero,
               .channel_scales = given.channel_scales,
               .residual = given.residual,
               .clamp_low = given.clamp_low,
               .clamp_high = given.clamp_high,
               .gate = given.gate,
               .offsets = {given.a_offset, given.b_offset, given.c_offset, given.residual_offset, given.gate_offset}},
      is_column_major);
}

Options options_of(const gemmsmith_context_options& given) {
  Options options;
  if (given.cache_folder != nullptr) options.cache_folder = given.cache_folder;
  if (given.family_folder != nullptr) options.family_folders = {given.family_folder};
  if (given.precompiled != nullptr) options.precompiled = given.precompiled;
  if (given.precompiled_size > 0) {
    options.precompiled_data = {&required(static_cast<const std::byte*>(given.precompiled_data), "precompiled_data"),
                                given.precompiled_size};
  }
  return options;
}

Varying varying_of(int sizes, bool is_column_major) {
  if (sizes == 0) return {};
  if ((sizes & ~(GEMMSMITH_M | GEMMSMITH_N | GEMMSMITH_K | GEMMSMITH_BATCHES)) != 0) {
    throw InputError("varying is {}, which names no sizes", sizes);
  }
  const auto has = [&](int size) { return (sizes & size) != 0; };
  return in_row_major(Varying{has(GEMMSMITH_M), has(GEMMSMITH_N), has(GEMMSMITH_K), has(GEMMSMITH_BATCHES)},
                      is_column_major);
}

cl_command_queue queue_of(cl_command_queue queue) {
  if (queue == nullptr) throw InputError("queue is NULL");
  return queue;
}

std::span<const cl_event> events_of(cl_uint count, const cl_event* events) {
  return {count > 0 ? &required(events, "wait_for") : nullptr, count};
}

}  // namespace
}  // namespace gemmsmith::runtime

using namespace gemmsmith;
using namespace gemmsmith::runtime;

const char* gemmsmith_last_error() { return last_error.text.data(); }

cl_int gemmsmith_last_opencl_status() { return last_error.opencl_status; }

const char* gemmsmith_version() { return GEMMSMITH_VERSION; }

gemmsmith_status gemmsmith_requantization(double scale, int32_t* multiplier, int32_t* shift) {
  return attempt([&] {
    const Requantization found = Requantization::from_scale(scale);
    required(multiplier, "multiplier") = found.multiplier;
    required(shift, "shift") = found.shift;
  });
}

gemmsmith_status gemmsmith_context_create(cl_context opencl, cl_device_id device,
                                          const gemmsmith_context_options* options, gemmsmith_context** context) {
  return attempt([&] {
    required(context, "context") = nullptr;
    if (opencl == nullptr || device == nullptr) throw InputError("the OpenCL context or the device is NULL");
    const gemmsmith_context_options usual = GEMMSMITH_CONTEXT_OPTIONS_INIT;
    const auto given = completed(options != nullptr ? options : &usual, "options", usual);
    *context = new gemmsmith_context{Context(opencl, device, options_of(given)),
                                     given.model != nullptr ? Selector(given.model, device) : Selector(device)};
  });
}

void gemmsmith_context_destroy(gemmsmith_context* context) { delete context; }

size_t gemmsmith_context_builds(const gemmsmith_context* context) {
  return context != nullptr ? context->context.builds() : 0;
}

const char* gemmsmith_context_warning(const gemmsmith_context* context) {
  return context != nullptr ? context->context.warning().c_str() : "";
}

gemmsmith_status gemmsmith_gemm(gemmsmith_context* context, cl_command_queue queue, const gemmsmith_problem* problem,
                                const gemmsmith_operands* operands, cl_uint wait_count, const cl_event* wait_for,
                                cl_event* done) {
  return attempt([&] {
    const RowMajorProblem given(problem_of(problem, "problem"), false);
    const PlanCache::Call call{given.layout.value_or(Layout::dense(given.problem)),
                               operands_of(operands, given.is_column_major)};
    in_order(given.is_column_major, [&] {
      required(context, "context")
          .plans.enqueue(queue_of(queue), given.problem, {&call, 1}, events_of(wait_count, wait_for), done);
    });
  });
}

gemmsmith_status gemmsmith_layer_create(const gemmsmith_context* context, cl_command_queue queue,
                                        const gemmsmith_problem* longest, cl_mem weights,
                                        const gemmsmith_layer_options* options, gemmsmith_layer** layer) {
  return attempt([&] {
    required(layer, "layer") = nullptr;
    const gemmsmith_context& owner = required(context, "context");
    const RowMajorProblem given(problem_of(longest, "longest"), weights != nullptr);
    const gemmsmith_layer_options usual = GEMMSMITH_LAYER_OPTIONS_INIT;
    const auto wanted = completed(options != nullptr ? options : &usual, "options", usual,
                                  offsetof(gemmsmith_layer_options, weights_in_place));
    const LayerOptions converted{varying_of(wanted.varying, given.is_column_major), given.layout, wanted.max_packings,
                                 wanted.allocates_scratch != 0,
                                 wanted.weights_in_place != 0 ? WeightStorage::in_place : WeightStorage::copied};
    in_order(given.is_column_major, [&] {
      *layer =
          new gemmsmith_layer{Layer(owner.context, queue_of(queue), owner.selector, given.problem, weights, converted),
                              given.is_column_major};
    });
  });
}

void gemmsmith_layer_destroy(gemmsmith_layer* layer) { delete layer; }

gemmsmith_status gemmsmith_layer_enqueue(const gemmsmith_layer* layer, int64_t length,
                                         const gemmsmith_operands* operands, cl_uint wait_count,
                                         const cl_event* wait_for, cl_event* done) {
  return attempt([&] {
    const gemmsmith_layer& own = required(layer, "layer");
    in_order(own.is_column_major, [&] {
      own.layer.enqueue(length, operands_of(operands, own.is_column_major), events_of(wait_count, wait_for), done);
    });
  });
}

size_t gemmsmith_layer_scratch_bytes(const gemmsmith_layer* layer) {
  return layer != nullptr ? layer->layer.scratch_bytes() : 0;
}

gemmsmith_status gemmsmith_layer_use_scratch(gemmsmith_layer* layer, cl_mem buffer) {
  return attempt([&] { required(layer, "layer").layer.use_scratch(buffer); });
}

size_t gemmsmith_layer_packings(const gemmsmith_layer* layer) { return layer != nullptr ? layer->layer.packings() : 0; }

int gemmsmith_layer_reads_weights_in_place(const gemmsmith_layer* layer) {
  return layer != nullptr && layer->layer.reads_b_in_place() ? 1 : 0;
}

gemmsmith_status gemmsmith_layer_config(const gemmsmith_layer* layer, int64_t length, const char** config) {
  return attempt([&] { required(config, "config") = required(layer, "layer").layer.config(length).c_str(); });
}

const char* gemmsmith_layer_warning(const gemmsmith_layer* layer) {
  return layer != nullptr ? layer->layer.warning().c_str() : "";
}
