// Builds a plan's kernels and temporaries once, and launches them many times.
#pragma once

#include <mutex>
#include <vector>

#include "kernels/offset_mover.hpp"
#include "runtime/opencl.hpp"
#include "runtime/operand_check.hpp"
#include "runtime/program_cache.hpp"
#include "runtime/temporaries.hpp"

namespace gemmsmith {

/// What the launches of a call need of B.
struct PackedRhs {   // NOLINT(bugprone-exception-escape): opencl.hpp declares its moves noexcept, yet they can throw
  std::string form;  ///< equal for plans that pack alike
  std::vector<cl::Memory> temporaries;  ///< in the plan's places; those that the reusable launches fill
  cl::Buffer plain = {};                ///< B as it is stored, if the other launches read that
  bool is_borrowed = false;             ///< `plain` is the caller's buffer, and no copy
  cl::CommandQueue queue = {};          ///< that packed it; any other has to wait for `ready`
  cl::Event ready = {};
};

/// The driver refused a launch of a call that another configuration can still make, since C has all that it needs.
class RefusedLaunch : public cl::Error {
 public:
  explicit RefusedLaunch(const cl::Error& error) : cl::Error(error) {}
};

bool is_in_order(cl_command_queue queue);
/// Both throw an InputError. The second if the queue belongs to another context or device than the programs.
void require_in_order(cl_command_queue queue);
void check_queue(const cl::CommandQueue& queue, const ProgramCache& programs);

/// Calls share the temporaries, so each must follow the one before. An in-order queue sees to that. Any other queue
/// serves only a B that is not constant, and the caller's events must then see to it.
class Executor {
 public:
  /// Throws BuildFailure, or Unsupported if a compiled kernel needs more than the device has.
  Executor(LaunchPlan plan, ProgramCache& programs, cl::CommandQueue queue, Scratch scratch = Scratch::own);

  /// What has to be supplied.
  [[nodiscard]] std::size_t scratch_bytes() const { return temporaries_.scratch_bytes(); }
  /// No other thread may be using the executor.
  void use_scratch(const cl::Buffer& buffer);
  /// For the calls from now on, with a value for each number. No other thread may be using it.
  void resize(const Problem& problem, const Layout& layout, std::span<const PlanResizer::Number> numbers,
              std::span<const std::int64_t> values);

  /// The most of the kernels that run in each call.
  [[nodiscard]] std::size_t private_bytes() const;

  [[nodiscard]] PackedRhs allocate_rhs() const;
  [[nodiscard]] bool accepts(const PackedRhs& rhs) const { return rhs.form == rhs_form_; }
  /// Runs the launches that depend on B alone.
  void pack(runtime::Operands operands, PackedRhs& rhs);
  [[nodiscard]] bool is_on_ordered_queue() const { return is_in_order_; }
  [[nodiscard]] const Layout& layout() const { return plan_.layout; }
  [[nodiscard]] const OperandCheck& operand_check() const { return check_; }
  /// One GEMM: with `rhs` if B is constant, and else with `operands.b`, which it packs.
  void enqueue(runtime::Operands operands, const PackedRhs* rhs, std::span<const cl_event> wait_for = {},
               cl_event* done = nullptr);

 private:
  struct Step {
    cl::Kernel kernel;
    cl::NDRange global, local;
  };

  static Step make_step(const Launch& launch, ProgramCache& programs);

  void set_numbers(std::span<const PlanResizer::Number> numbers, std::span<const std::int64_t> values);
  void copy_rhs(cl_mem b, const cl::Buffer& copy) const;
  void require_accepted(const PackedRhs& rhs) const;
  void enqueue_launches(const runtime::Operands& operands, const PackedRhs* rhs, std::span<const cl_event> wait_for,
                        cl_event* done);
  void enqueue_step(const Launch& launch, Step& step, const runtime::Operands& operands, const PackedRhs* rhs,
                    std::span<const cl_event> wait_for, cl_event* done);

  LaunchPlan plan_;
  cl::CommandQueue queue_;
  bool is_in_order_;
  OperandCheck check_;
  OffsetMover mover_;
  std::string rhs_form_;
  Temporaries temporaries_;
  std::vector<Step> steps_;  ///< as `LaunchPlan::launch` counts
  std::mutex mutex_;         ///< a kernel holds its arguments until it is enqueued
};

}  // namespace gemmsmith
