// Stands between the library and the OpenCL driver. That lets the library run on any device, shows what it builds,
// and gives its launches events. Its kernels stay as they are.
#pragma once

#include <arm_compute/core/CL/OpenCL.h>

#include <map>

#include "worker/acl/plugin.hpp"

namespace gemmsmith::acl {

class DriverHooks {
 public:
  /// The hooks are process-wide, like the library's state.
  static DriverHooks& get();

  /// Before the library first looks at the device.
  void adapt_to(const cl::Device& device);
  /// Runs `configure`, whose programs `compiler` builds, and returns the kernels that it made.
  std::vector<BuiltKernel> record_kernels(const Compiler& compiler, const std::function<void()>& configure);
  /// Runs `launch`, and leaves the event of its last kernel in `done`, unless that is null.
  void with_event(cl_event* done, const std::function<void()>& launch);

 private:
  /// The library's own program object only stands for the one that our compiler builds.
  struct Program {  // NOLINT(bugprone-exception-escape): opencl.hpp declares its moves noexcept
    std::string options;
    cl::Program built = {};
  };

  DriverHooks();
  void hook_builds(arm_compute::CLSymbols& symbols);
  void hook_work_groups(arm_compute::CLSymbols& symbols);

  bool needs_whole_work_groups_ = false;
  std::map<cl_program, Program> programs_;
  const Compiler* compiler_ = nullptr;
  std::vector<BuiltKernel> kernels_;
  cl_event* done_ = nullptr;
};

}  // namespace gemmsmith::acl
