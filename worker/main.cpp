// gemmsmith-worker: the only program that loads OpenCL. It answers the requests of worker/protocol.hpp on standard
// input and output, so a driver that crashes or hangs costs one candidate and not the tuning.

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <thread>

#include "support/error.hpp"
#include "worker/backend.hpp"
#include "worker/device_lock.hpp"
#include "worker/device_runner.hpp"
#include "worker/host.hpp"
#include "worker/queues.hpp"

namespace gemmsmith {
namespace {

class Server {
 public:
  Reply answer(const Request& request) {
    using Kind = Request::Kind;
    switch (request.kind) {
      case Kind::devices: return {.inventory = inventory()};
      case Kind::claim: return {.is_claimed = renew_claim(request.device)};
      case Kind::open:
        if (request.bypass_cache) bypass_driver_cache();
        trim_driver_cache();  // often enough, since a worker is replaced after some hundred builds
        return {.device = runner_.emplace(queue_for(request).queue, request.families).device()};
      case Kind::clear_cache: clear_driver_cache(); return {};
      case Kind::version: return {.version = runner().backend_version(request.name)};
      case Kind::check: return {.outcomes = {runner().check_device()}};
      case Kind::check_clock: return {.outcomes = {runner().check_clock()}};
      case Kind::compile: return {.outcomes = {runner().compile(request.configs.at(0), request.problem)}};
      case Kind::load: return {.outcomes = {runner().load(request.problem)}};
      case Kind::measure: return {.outcomes = runner().measure(request.configs, request.problem, request.sampling)};
      case Kind::binaries: return {.binaries = runner().binaries(request.configs.at(0), request.problem)};
    }
    return {};
  }

 private:
  static Inventory inventory() {
    Inventory inventory{{}, {}, usable_cores()};
    for (const auto& entry : backends()) inventory.backends.insert(entry.first);
    for (const cl::Device& device : all_devices()) inventory.devices.push_back(describe(device));
    return inventory;
  }

  static cl::Device device_at(std::size_t index) {
    const std::vector<cl::Device> devices = all_devices();
    if (index >= devices.size()) throw Failure("OpenCL no longer lists device {}", index);
    return devices[index];
  }

  static QueueInContext queue_for(const Request& request) {
    const cl::Device device = device_at(request.device);
    return request.quickest_context && describe(device).nvidia_sm > 0 ? quickest_queue(device) : new_queue(device);
  }

  /// If a connection dies without a word, nothing else would end this process and free the device.
  bool renew_claim(std::size_t device) {
    constexpr unsigned kLeaseSeconds = 60;
    alarm(kLeaseSeconds);
    has_claim_ = has_claim_ || claim_device(device_at(device));
    return has_claim_;
  }

  DeviceRunner& runner() {
    if (!runner_) throw InputError("no device is open");
    return *runner_;
  }

  std::optional<DeviceRunner> runner_;
  bool has_claim_ = false;
};

/// Ends the process once nobody reads the replies, even if the main thread is stuck in a driver.
void exit_with_reader(int replies) {
  std::thread([replies] {
    pollfd closed{replies, 0, 0};
    while (poll(&closed, 1, -1) <= 0) continue;
    _exit(0);
  }).detach();
}

int serve() {
  // Drivers and kernels print to descriptor 1, so the replies get a descriptor of their own.
  const int descriptor = dup(STDOUT_FILENO);
  std::FILE* replies = fdopen(descriptor, "w");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  place_driver_cache();
  exit_with_reader(descriptor);

  Server server;
  for (std::string line; std::getline(std::cin, line);) {
    std::string reply;
    try {
      const Request request = parse_request(line);
      reply = reply_line(server.answer(request), request);
    } catch (const cl::Error& error) {
      reply = error_line(describe(error));
    } catch (const std::exception& error) {
      reply = error_line(error.what());
    }
    fmt::print(replies, "{}\n", reply);
    if (std::fflush(replies) != 0) return 1;
  }
  return 0;
}

}  // namespace
}  // namespace gemmsmith

int main() try { return gemmsmith::serve(); } catch (const std::exception& error) {
  std::cerr << "gemmsmith-worker: " << error.what() << '\n';
  return 1;
}
