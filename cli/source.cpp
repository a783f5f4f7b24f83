#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/workload_flags.hpp"
#include "codegen/launch.hpp"
#include "kernels/catalog.hpp"
#include "support/files.hpp"
#include "support/json_field.hpp"
#include "tuner/measure/device_access.hpp"

namespace gemmsmith::cli {
namespace {

struct SourceFlags {
  std::string kernel;
  WorkloadFlags workload;
  std::filesystem::path out;
  std::string device;
  std::vector<std::filesystem::path> family_dirs;
  Command worker;
};

/// Those that the folder's launch.json names, which would otherwise pass for sources of the new launch.
void remove_earlier_sources(const std::filesystem::path& folder) try {
  const Json earlier = parse_json(read_file(folder / "launch.json"));
  for (const JsonField& launch : JsonField(earlier)["launches"].items()) {
    const std::filesystem::path name = launch["source"].string();
    std::error_code ignored;
    if (name == name.filename() && name.extension() == ".cl") std::filesystem::remove(folder / name, ignored);
  }
} catch (const InputError&) {
  // The folder has no launch of ours.
}

void source_command(const SourceFlags& flags) {
  const Catalog catalog(flags.family_dirs);
  const Config config = located("--kernel", [&] { return catalog.config_of(flags.kernel); });
  const Problem problem = flags.workload.listed().front();
  // Only an open device tells whether it has half arithmetic.
  const Device device = DeviceAccess({flags.worker, flags.device}).worker().device();
  try {
    const auto files = launch_files(Kernel(catalog.at(config.family), config, device, problem.dtype), problem);
    make_folder(flags.out);
    remove_earlier_sources(flags.out);
    for (const auto& [name, text] : files) {
      write_file(flags.out / name, text);
      std::cout << (flags.out / name).string() << '\n';
    }
  } catch (const Unsupported& error) {
    throw InputError("there is no source for '{}' on {} in {}: {}", config.text, problem.text(), name_of(problem.dtype),
                     error.what());
  }
}

}  // namespace

void add_source(CLI::App& app) {
  auto [command, flags] =
      add_command(app, "source", "Write one configuration's OpenCL sources, and how to launch them",
                  "--kernel 'native m0=4 n0=4 k0=4 wg_x=8 wg_y=8' --shape 128x768x768 --out kernel", source_command);
  add_kernel_option(command, flags.kernel);
  flags.workload.add_problem_to(command);
  command.add_option("--out", flags.out, "The folder for the .cl files and launch.json")
      ->check(output_folder())
      ->required()
      ->check(not_empty())
      ->type_name("DIR");
  add_device_option(command, flags.device);
  add_family_dir_option(command, flags.family_dirs);
  add_worker_option(command, flags.worker);
}

}  // namespace gemmsmith::cli
