// Runs a tuned GEMM on an application's own queue and buffers:
//
//   Context context(cl_context, device);                          once for each device
//   Layer layer(context, queue, selector, longest, b);            once for each weight: compiles, packs and allocates
//   layer.enqueue(m, {.a = a, .c = c});                           any number of times, with any m up to the longest
//
// A `Plan` does the same for one problem and a configuration of your choosing.
//
// Any object may be used from several threads at once, except weights during `repack`. Failures throw `Error`.
// docs/runtime.md has the details.
#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <filesystem>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gemmsmith/family_files.hpp"
#include "gemmsmith/match.hpp"
#include "gemmsmith/problem.hpp"
#include "gemmsmith/requantization.hpp"

namespace gemmsmith::runtime {

class Error : public std::runtime_error {
 public:
  enum class Kind {
    invalid_input,  ///< a faulty argument or file
    unsupported,    ///< this configuration or device cannot do that
    build_failed,   ///< the message has the compiler's log
    opencl,         ///< the driver refused a call, with `status()`
  };

  Error(Kind kind, const std::string& message, cl_int status = CL_SUCCESS)
      : std::runtime_error(message), kind_(kind), status_(status) {}

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] cl_int status() const { return status_; }

 private:
  Kind kind_;
  cl_int status_;
};

/// Chooses configurations from a model, as a header that was generated from it would. Where the device or its driver
/// breaks a rule of that choice, it gives the next one.
class Selector {
 public:
  /// With the selectors that come with gemmsmith. A choice's `match` says how well they suit the device.
  explicit Selector(cl_device_id device);
  Selector(const std::filesystem::path& model, cl_device_id device);

  /// The views last as long as the selector.
  struct Choice {
    std::string_view config;
    Match match;                ///< never `none`, for which `select` throws
    std::string_view tuned_on;  ///< the device whose timings it rests on; empty for a generic choice
  };
  [[nodiscard]] Choice select(const Problem& problem) const;
  /// Why that choice may be slow, such as a transpose that was not tuned; empty if nothing is known against it.
  [[nodiscard]] std::string warning(const Problem& problem) const;

 private:
  friend class Chooser;
  friend class Layer;
  struct State;
  std::shared_ptr<const State> state_;
};

/// $XDG_CACHE_HOME/gemmsmith or ~/.cache/gemmsmith; empty if there is no home.
std::filesystem::path default_cache_folder();

struct Options {
  std::filesystem::path cache_folder = default_cache_folder();  ///< for compiled programs; empty for none
  std::vector<std::filesystem::path> family_folders = {};       ///< your own kernels, as for --family-dir
  std::vector<FamilyFiles> families = {};                       ///< the same, from memory
  std::filesystem::path precompiled = {};                       ///< a file from `gemmsmith precompile`
  std::span<const std::byte> precompiled_data = {};             ///< the same, from memory; it is copied
};

/// The kernel families and compiled programs of one device. Copies share them.
class Context {
 public:
  Context(cl_context context, cl_device_id device, const Options& options = {});

  /// The selector's choice for a plan, or the next one if that fails here. Unless a tuning verified it on this device
  /// and driver, it is checked once on small problems. Layers choose in this way by themselves.
  [[nodiscard]] std::string choose(const Selector& selector, const Problem& problem) const;

  /// Builds what a plan will need, without allocating its memory. It is optional: a plan builds what is missing.
  void compile(std::string_view config, const Problem& problem) const;

  /// How many programs it has compiled from source, because they were neither precompiled nor in the cache folder.
  [[nodiscard]] std::size_t builds() const;
  /// A line for each choice that has failed so far, and one if the precompiled programs are stale. The text lasts as
  /// long as the context.
  [[nodiscard]] const std::string& warning() const;

 private:
  friend class Chooser;
  friend class Layer;
  friend class Plan;
  friend class PlanCache;
  struct State;
  std::shared_ptr<State> state_;
};

/// A constant B, as a plan needs it. Copies share it.
class Weights {
 public:
  /// False if the configuration reads B as it is stored: a copy of it, or with WeightStorage::in_place B itself.
  [[nodiscard]] bool is_packed() const;

 private:
  friend class Plan;
  struct State;
  std::shared_ptr<State> state_;
};

/// The buffers and scalars of a call.
struct Operands {
  cl_mem a = nullptr;
  cl_mem b = nullptr;                ///< for `pack`, and for `enqueue` unless the problem is `rhs_constant`
  const Weights* weights = nullptr;  ///< for `enqueue` if it is
  cl_mem c = nullptr;
  float alpha = 1;  ///< with 0, a NaN in A or B has no effect
  float beta = 0;   ///< with 0, C is never read

  /// One for each column, in C's type, if the problem has a bias. Where C holds integers, it is int32 and optional.
  cl_mem bias = nullptr;

  // For the 8-bit types only, which have no beta. Without a requantization or a float output, C holds int32 sums.
  std::optional<Requantization> requantization = {};
  cl_mem channel_requantization = nullptr;  ///< in its place for the per-channel types: one for each column
  cl_int a_zero = 0, b_zero = 0, c_zero = 0;
  cl_mem channel_scales = nullptr;  ///< with a float output, a sum is multiplied by alpha and by this f32 of its column

  cl_mem residual = nullptr;  ///< if the problem has one: in C's type and layout, and either C itself or apart from it
  float clamp_low = -std::numeric_limits<float>::infinity();  ///< for Activation::clamp
  float clamp_high = std::numeric_limits<float>::infinity();
  cl_mem gate = nullptr;  ///< likewise; it multiplies the result of the activation

  Offsets offsets = {};  ///< such as for the last row of A, or for the next row of a cache in C
};

/// One configuration, ready to multiply one problem on one in-order queue. Copies share it.
class Plan {
 public:
  /// `config` is a choice's text. It runs unchecked. Without a layout, the matrices are dense.
  Plan(const Context& context, cl_command_queue queue, std::string_view config, const Problem& problem,
       const std::optional<Layout>& layout = {}, WeightStorage storage = WeightStorage::copied);

  /// Allocates, and enqueues the packing of `operands.b`. Plans on other queues wait for that by themselves.
  [[nodiscard]] Weights pack(const Operands& operands) const;
  /// The same into existing weights, after B has changed. No other thread or queue may be using them.
  void repack(const Operands& operands, Weights& weights) const;
  /// Weights from another plan serve if it packs alike, as one with the same configuration, B and another m does.
  [[nodiscard]] bool accepts(const Weights& weights) const;

  /// The private memory of a work item, as the driver reports it. On a GPU, that is what did not fit in registers.
  [[nodiscard]] std::size_t private_bytes() const;

  /// Enqueues one GEMM. It does not wait for the device, allocate, compile or parse. The caller releases `*done`.
  void enqueue(const Operands& operands, std::span<const cl_event> wait_for = {}, cl_event* done = nullptr) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

struct LayerOptions {
  Varying varying = {};               ///< m alone, unless B changes too, as in attention
  std::optional<Layout> layout = {};  ///< for all lengths. Without it, the matrices are dense at each.
  std::size_t max_packings = 1;       ///< forms of a constant B to keep, if the selector's choices need several
  bool allocates_scratch = true;      ///< if not, call `use_scratch` before the first call
  WeightStorage storage = WeightStorage::copied;
};

/// A GEMM with a selector's choice for every length from 1 on, on one in-order queue. Copies share it.
class Layer {
 public:
  /// `longest` is the problem at its greatest length. `b` has the weights, and is null if B is not constant.
  /// It waits until the queue has packed or copied them, and the caller's buffer is then free.
  Layer(const Context& context, cl_command_queue queue, const Selector& selector, const Problem& longest, cl_mem b,
        const LayerOptions& options = {});

  /// The memory that a call needs, which holds nothing between calls. It may be 0.
  [[nodiscard]] std::size_t scratch_bytes() const;
  /// Layers may share a buffer if they are on one queue, and one thread at a time calls them.
  void use_scratch(cl_mem buffer) const;

  /// How many forms of a constant B it holds.
  [[nodiscard]] std::size_t packings() const;
  /// Only with WeightStorage::in_place. If so, one of those is `b` itself, which must stay unchanged.
  [[nodiscard]] bool reads_b_in_place() const;
  [[nodiscard]] const std::string& config(std::int64_t length) const;
  /// Why it may be slow, such as a choice that failed here; empty if nothing is known against it.
  [[nodiscard]] const std::string& warning() const;

  /// Enqueues one GEMM. It does not wait for the device, allocate, compile or parse. The caller releases `*done`.
  void enqueue(std::int64_t length, const Operands& operands, std::span<const cl_event> wait_for = {},
               cl_event* done = nullptr) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gemmsmith::runtime
