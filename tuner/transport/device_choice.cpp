#include "tuner/transport/device_choice.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

std::string listing(const std::vector<Device>& devices) {
  std::string text;
  for (std::size_t i = 0; i < devices.size(); ++i) text += fmt::format("\n  {}  {}", i, devices[i].name);
  return text;
}

}  // namespace

bool has_words(const std::string& name, const std::string& wanted) {
  const std::vector<std::string> words = words_of(name);
  return !std::ranges::search(words, words_of(wanted)).empty();
}

std::optional<std::size_t> as_device_index(const std::string& wanted) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(wanted.data(), wanted.data() + wanted.size(), index);
  return error == std::errc() && end == wanted.data() + wanted.size() ? std::optional(index) : std::nullopt;
}

std::size_t choose_device(const std::vector<Device>& devices, const std::string& wanted) {
  require_devices(devices);
  const auto matching = [&](auto matches) {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < devices.size(); ++i) {
      if (matches(devices[i])) found.push_back(i);
    }
    return found;
  };
  if (wanted.empty()) {
    const auto gpus = matching([](const Device& device) { return device.type == "gpu"; });
    return gpus.empty() ? 0 : gpus.front();
  }
  if (const auto index = as_device_index(wanted); index && *index < devices.size()) return *index;
  if (const auto exact = matching([&](const Device& device) { return device.name == wanted; }); !exact.empty()) {
    return exact.front();
  }
  // A short number is a wrong index and no model, whatever the names hold.
  if (as_device_index(wanted) && wanted.size() < 3) {
    throw InputError("there is no device {}; the devices are:{}", wanted, listing(devices));
  }
  const auto partial = matching([&](const Device& device) { return has_words(device.name, wanted); });
  if (partial.empty()) throw InputError("unknown device '{}'; the devices are:{}", wanted, listing(devices));
  if (std::any_of(partial.begin(), partial.end(),
                  [&](auto i) { return devices[i].name != devices[partial.front()].name; })) {
    throw InputError("'{}' fits more than one device; give an index:{}", wanted, listing(devices));
  }
  return partial.front();
}

void require_devices(const std::vector<Device>& devices) {
  if (!devices.empty()) return;
  throw Failure(
      "no OpenCL device was found. Install your GPU's OpenCL driver, or PoCL to run on the CPU:\n"
      "  sudo apt install pocl-opencl-icd\n{}",
      hidden_nvidia_advice(devices).value_or(
          "A driver registers itself with a file in /etc/OpenCL/vendors, or in $OCL_ICD_VENDORS if that is set."));
}

std::optional<std::string> hidden_nvidia_advice(const std::vector<Device>& devices) {
  std::error_code ignored;
  const bool has_gpu = std::filesystem::exists("/dev/nvidiactl", ignored);
  if (!has_gpu || std::any_of(devices.begin(), devices.end(), [](auto& device) { return device.nvidia_sm > 0; })) {
    return std::nullopt;
  }
  // CUDA's loader needs the last slash.
  return "This machine has an NVIDIA GPU that OpenCL does not list. In a container, its driver is often not "
         "registered:\n"
         "  mkdir -p /tmp/icd && echo libnvidia-opencl.so.1 > /tmp/icd/nvidia.icd && export OCL_ICD_VENDORS=/tmp/icd/";
}

}  // namespace gemmsmith
