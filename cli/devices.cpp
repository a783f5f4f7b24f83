#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/output.hpp"
#include "tuner/transport/device_choice.hpp"

namespace gemmsmith::cli {
namespace {

struct DevicesFlags {
  Command worker;
  bool json = false;
};

void devices_command(const DevicesFlags& flags) {
  const std::vector<Device> devices = take_inventory(flags.worker).devices;
  const std::size_t usual = choose_device(devices, "");
  if (const auto advice = hidden_nvidia_advice(devices); advice && flags.worker == local_worker()) warn(*advice);
  Json list = Json::array();
  std::vector<Row> rows{{"index", "name", "type", "units", "memory", "driver", "platform", ""}};
  for (std::size_t i = 0; i < devices.size(); ++i) {
    const Device& device = devices[i];
    list.push_back({{"index", i}, {"default", i == usual}});
    list.back().update(Json(device));
    rows.push_back({std::to_string(i), device.name, device.type, std::to_string(device.compute_units),
                    fmt::format("{:.1f} GiB", static_cast<double>(device.global_memory) / 0x1p30), device.driver,
                    device.platform, i == usual ? "(default)" : ""});
  }
  flags.json ? print_json(list) : print_table(rows, "><<>><<<");
}

}  // namespace

void add_devices(CLI::App& app) {
  auto [command, flags] = add_command(app, "devices", "List the OpenCL devices", "--json", devices_command);
  add_worker_option(command, flags.worker);
  add_json_flag(command, flags.json);
}

}  // namespace gemmsmith::cli
