// The flags that say which shapes a command works on.
#pragma once

#include <CLI/CLI.hpp>
#include <string>
#include <vector>

#include "workloads/models/options.hpp"
#include "workloads/shape_list.hpp"

namespace gemmsmith::cli {

struct WorkloadFlags {
  std::string source;
  std::vector<std::string> dtype_names;
  bool variable_rhs = false;
  std::vector<std::string> shape_texts;   ///< in place of the source
  bool trans_a = false, trans_b = false;  ///< of those
  ModelOptions model;
  Problem epilogue;  ///< its epilogue is added to every shape

  /// Adds --dtype, the epilogue's flags, and `name` for the source, which it returns.
  CLI::Option* add_to(CLI::App& command, const std::string& name = "--shapes");
  /// Adds --shape, which it returns, and the flags that describe it further.
  CLI::Option* add_shape_to(CLI::App& command);
  /// Adds the same and --dtype, for a command that takes exactly one problem.
  void add_problem_to(CLI::App& command);
  /// For a command that has both --shape and --shapes.
  void require_one_source(std::string_view command) const;
  /// Those given, or else f32.
  [[nodiscard]] std::vector<DataType> dtypes() const;
  /// From --shape or else from the source, with repeats merged, and with ranges as they are.
  [[nodiscard]] std::vector<Shape> rows() const;
  /// The same with the ranges sampled.
  [[nodiscard]] std::vector<Shape> read() const;
  /// And with a problem for each row of a table, also where they repeat.
  [[nodiscard]] std::vector<Problem> listed() const;

 private:
  [[nodiscard]] Workload workload() const;
  void add_model_options_to(CLI::App& command);
  void add_epilogue_to(CLI::App& command);
};

}  // namespace gemmsmith::cli
