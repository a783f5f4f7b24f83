// A configuration of a family, bound to a device and a data type. All that is left open is the problem.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/device.hpp"
#include "core/family.hpp"
#include "core/problem.hpp"

namespace gemmsmith {

/// Why the family cannot run on the device, given the values in `known`, if that is so whatever the other values are.
std::optional<std::string> family_unsupported_reason(const Family& family, const Device& device, DataType dtype,
                                                     const Scope& known = {});

/// Those of the family's starting points that are meant for the device, each moved to the nearest allowed values.
std::vector<Config> starts_for(const Family& family, const Device& device, DataType dtype);

/// The family and the device must outlive it.
class Kernel {
 public:
  Kernel(const Family& family, Config config, const Device& device, DataType dtype);

  [[nodiscard]] const Family& family() const { return *family_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Device& device() const { return *device_; }
  [[nodiscard]] DataType dtype() const { return dtype_; }
  [[nodiscard]] const Scope& scope() const { return scope_; }

  /// Why it cannot run any problem here, if that is so.
  [[nodiscard]] std::optional<std::string> unsupported_reason() const;
  /// What the rules still ask of the problem: the constant 1 if every problem is legal, 0 if none is.
  [[nodiscard]] Expression guard() const;
  /// The same for the hints.
  [[nodiscard]] Expression hint_condition() const;

  /// The values of its defines that depend on the sizes, each once.
  [[nodiscard]] std::vector<Expression> size_defines() const;
  /// The sizes that are compiled in, so that each of their values needs a build of its own. A remainder, which has only
  /// a few values, compiles no size in.
  [[nodiscard]] std::set<std::string> compiled_sizes() const;
  /// Equal for all configurations and problems that one build serves.
  [[nodiscard]] std::string build_key(const Problem& problem) const;
  /// Whether a plan may give the stages a plain copy of the problem's B, with rows of any padding.
  [[nodiscard]] bool takes_plain_copy(const Problem& problem) const;
  /// The recommended work-group of the stage that multiplies; zeros if it recommends none.
  [[nodiscard]] Extent work_group() const;
  [[nodiscard]] bool work_group_is_fixed() const;

  /// As the manifest's `work` has it, or else as far as the launch shows it. Nothing if there is neither.
  [[nodiscard]] std::optional<Cut> cut() const;

  /// The stages that this configuration runs on some problems at least, in order.
  [[nodiscard]] std::vector<const Stage*> stages() const;
  [[nodiscard]] Extent recommended_work_group(const Stage& stage) const;

 private:
  [[nodiscard]] Expression remaining_condition(const std::vector<Rule>& rules) const;
  [[nodiscard]] const Stage* main_stage() const;

  const Family* family_;
  Config config_;
  const Device* device_;
  DataType dtype_;
  Scope scope_;
};

}  // namespace gemmsmith
