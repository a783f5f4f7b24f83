// What the worker sees of Arm Compute Library. The library has OpenCL functions and C++ bindings of its own, which
// would clash with ours, so it is sealed in a shared object that the worker loads only if it is asked for.
#pragma once

#include <CL/cl.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "gemmsmith/problem.hpp"
#include "gemmsmith/requantization.hpp"

namespace gemmsmith::acl {

/// Builds one of the library's programs. The caller releases it.
using Compiler = std::function<cl_program(const std::string& source, const std::string& options)>;

/// Where a matrix lies in a buffer of the library, as clEnqueueCopyBufferRect takes it.
struct PaddedLayout {
  std::array<std::size_t, 3> origin, region;
  std::size_t row_pitch, slice_pitch;
};

/// Copies a dense matrix there. The library's own OpenCL lacks the call for that.
using Copier = std::function<void(cl_mem dense, cl_mem padded, const PaddedLayout& layout)>;

struct BuiltKernel {
  std::string name;
  std::string options;
};

/// The block sizes of the kernel for the matrix unit, which no .mlgo file can name.
struct MmulBlocks {
  unsigned m0, n0;
  bool export_to_image;
};

/// The block sizes of CLMatMul's kernel.
struct MatMulBlocks {
  int m0, n0, k0;
  bool export_to_image;
};

struct GemmRequest {
  cl_command_queue queue;
  Compiler compiler;
  Copier copier;
  std::string target;  ///< the GPU whose heuristics it follows, such as "g710"
  Problem problem;

  std::string mlgo = {};         ///< the text of a file, which overrules those heuristics
  bool has_dynamic_rhs = false;  ///< B's values are marked as not constant, which alone gives the native float kernel
  std::optional<MmulBlocks> mmul = {};
  bool is_matmul = false;                   ///< CLMatMul, and not CLGEMM
  std::optional<MatMulBlocks> matmul = {};  ///< in place of its tables

  // For qasymm8 only. The library compiles them in.
  std::int32_t a_zero = 0, b_zero = 0, c_zero = 0;
  std::optional<Requantization> requantization = {};
};

/// One configured function of the library, with a B of its own.
class Gemm {
 public:
  virtual ~Gemm() = default;

  [[nodiscard]] virtual const std::vector<BuiltKernel>& kernels() const = 0;
  /// Once only. It copies B and the bias, since the library wants them padded, and prepares a constant B.
  virtual void bind(cl_mem a, cl_mem b, cl_mem c, cl_mem bias) = 0;
  /// If `done` is not null, it gets the event of the last launch.
  virtual void run(cl_event* done) = 0;
};

/// What the library refuses.
class Refused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An OpenCL call of the library has failed.
class CallFailed : public std::runtime_error {
 public:
  CallFailed(cl_int code, const char* call) : std::runtime_error(call), status(code) {}

  cl_int status;
};

class Library {
 public:
  virtual ~Library() = default;

  /// Such as "24.11".
  [[nodiscard]] virtual std::string version() const = 0;
  /// What the library calls a device of this name.
  [[nodiscard]] virtual std::string target_of(const std::string& device_name) const = 0;
  virtual std::unique_ptr<Gemm> configure(const GemmRequest& request) = 0;
};

}  // namespace gemmsmith::acl

extern "C" gemmsmith::acl::Library* gemmsmith_acl_library();
