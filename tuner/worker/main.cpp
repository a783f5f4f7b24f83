// gemmsmith-worker: the only program that loads OpenCL. It answers the requests of tuner/protocol.hpp on standard
// input and output, so a driver that crashes or hangs costs one candidate and not the tuning.

#include <poll.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>

#include "kernels/spec/error.hpp"
#include "tuner/worker/clblast.hpp"
#include "tuner/worker/laboratory.hpp"

namespace gemmsmith {
namespace {

class Server {
 public:
  Json answer(const Json& request) {
    const std::string op = request.at("op");
    if (op == "devices") return devices();
    if (op == "open") return open(request);
    if (!laboratory_) throw InputError("no device is open");
    if (op == "peer") return {{"version", laboratory_->peer_version(request.at("name"))}};
    const Problem problem = request.at("problem");
    if (op == "compile") return {{"outcomes", std::vector{laboratory_->compile(request.at("config"), problem)}}};
    if (op == "load") return {{"outcomes", std::vector{laboratory_->load(problem)}}};
    if (op != "measure") throw InputError("unknown request '{}'", op);
    const Json& sampling = request.at("sampling");
    return {
        {"outcomes", laboratory_->measure(request.at("configs"), problem,
                                          {sampling.at("rounds"), sampling.at("round_us"), sampling.at("cutoff_us")})}};
  }

 private:
  static Json devices() {
    std::vector<Device> devices;
    for (const cl::Device& device : all_devices()) devices.push_back(describe(device));
    return {{"protocol", kProtocolVersion}, {"clblast", clblast_version()}, {"devices", devices}};
  }

  Json open(const Json& request) {
    laboratory_.emplace(all_devices().at(request.at("device")), request.at("families").get<std::vector<FamilyFiles>>());
    return {{"device", laboratory_->device()}};
  }

  std::optional<Laboratory> laboratory_;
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
  exit_with_reader(descriptor);

  Server server;
  for (std::string line; std::getline(std::cin, line);) {
    Json reply;
    try {
      reply = server.answer(parse_json(line));
    } catch (const cl::Error& error) {
      reply = {{"error", describe(error)}};
    } catch (const std::exception& error) {
      reply = {{"error", error.what()}};
    }
    fmt::print(replies, "{}\n", json_text(reply));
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
