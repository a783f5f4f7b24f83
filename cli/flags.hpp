// Flags that several subcommands share, and the inputs that they name.
#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <string>
#include <vector>

#include "heuristics/selector/model.hpp"
#include "heuristics/timings/timings.hpp"
#include "tuner/measure/program_client.hpp"
#include "tuner/transport/worker_link.hpp"
#include "workloads/domain.hpp"

namespace gemmsmith::cli {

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
void add_device_option(CLI::App& command, std::string& device,
                       const std::string& usual = "the first GPU, else the first device");
void add_jobs_option(CLI::App& command, std::size_t& jobs);
void add_family_dir_option(CLI::App& command, std::vector<std::filesystem::path>& folders);

/// For counts. CLI11's own range check would name the limits of a double.
CLI::Validator at_least_one();
/// For a file that may be left out, where a script's unset variable must not pass for that.
CLI::Validator not_empty();

/// For an `--out` that takes several files, and so cannot be standard output.
CLI::Validator output_folder();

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

void add_compute_units_option(CLI::App& command, std::int64_t& units);
/// --measure-command, with the name and the compute units of its device. Add them after the options that they exclude.
void add_program_options(CLI::App& command, ProgramOptions& program);

CLI::Option* add_domain_option(CLI::App& command, std::optional<Domain>& domain, const std::string& purpose);

}  // namespace gemmsmith::cli
