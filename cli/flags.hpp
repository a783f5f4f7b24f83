// Flags that several subcommands share, and the inputs that they name.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "core/timings.hpp"
#include "heuristics/model/model.hpp"
#include "tuner/transport/worker_link.hpp"

namespace gemmsmith::cli {

struct WorkloadFlags {
  std::string source;
  std::vector<std::string> dtype_names;
  bool variable_rhs = false;
  std::vector<std::string> shape_texts;   ///< in place of the source
  bool trans_a = false, trans_b = false;  ///< of those
  Problem epilogue;                       ///< its epilogue is added to every shape

  /// Adds --dtype, the epilogue's flags, and `name` for the source, which it returns.
  CLI::Option* add_to(CLI::App& command, const std::string& name = "--shapes");
  /// Adds --shape, which it returns, and the flags that describe it further.
  CLI::Option* add_shape_to(CLI::App& command);
  /// Adds the same and --dtype, for a command that takes exactly one problem.
  void add_problem_to(CLI::App& command);
  /// Those given, or else f32.
  [[nodiscard]] std::vector<DataType> dtypes() const;
  /// From --shape or else from the source, in the order given, and with ranges as they are.
  [[nodiscard]] std::vector<Shape> rows() const;
  /// The same with the ranges sampled.
  [[nodiscard]] std::vector<Shape> listed() const;
  /// And with repeats merged.
  [[nodiscard]] std::vector<Shape> read() const;

 private:
  void add_epilogue_to(CLI::App& command);
};

/// Those of the latest drivers and kernels, or all of one driver, after a warning about the rest.
std::vector<Timings> current_timings(const std::filesystem::path& database, const std::string& driver = "");

inline constexpr const char* kModelHelp = "A model from `fit`, a folder from `run`, or an .mlgo file";

/// After its warnings.
Model load_model(const std::filesystem::path& path);
/// The included selectors if `path` is empty.
Model model_or_included(const std::filesystem::path& path);
CLI::Option* add_optional_model(CLI::App& command, std::filesystem::path& path);

void add_kernel_option(CLI::App& command, std::string& text);

/// Sets `name_space` to the default, until the option says otherwise.
void add_namespace_option(CLI::App& command, std::string& name_space);

void add_packings_option(CLI::App& command, std::optional<std::size_t>& packings);

/// `usual` stands before each default in the help.
void add_method_options(CLI::App& command, MethodChoice& method, const std::string& usual = "");
void add_json_flag(CLI::App& command, bool& json);
void add_device_option(CLI::App& command, std::string& device, const std::string& usual);
void add_family_dir_option(CLI::App& command, std::vector<std::filesystem::path>& folders);

/// For counts. CLI11's own range check would name the limits of a double.
CLI::Validator at_least_one();
/// For a file that may be left out, where a script's unset variable must not pass for that.
CLI::Validator not_empty();

/// An option whose text `store` parses. An InputError from there gets the option's name.
CLI::Option* add_parsed_option(CLI::App& command, const std::string& name, const std::string& help,
                               const std::function<void(const std::string&)>& store);

/// From "90", "90s", "1.5m", "2h" or "500ms".
Seconds parse_duration(const std::string& text, bool may_be_zero);

template <typename Time>
void add_duration_option(CLI::App& command, const std::string& name, Time& time, const std::string& help,
                         bool may_be_zero = false) {
  const auto store = [&time, may_be_zero](const std::string& text) { time = parse_duration(text, may_be_zero); };
  add_parsed_option(command, name, help, store)->type_name("TIME");
}

/// Sets `worker` to the local one, until the option says otherwise.
void add_worker_option(CLI::App& command, Command& worker);

}  // namespace gemmsmith::cli
