#include "tuner/transport/worker_link.hpp"

#include <filesystem>

namespace gemmsmith {
namespace {

/// A remote login may print a few lines before it starts the worker.
std::string after_greeting(Process& worker, std::string line, const Heartbeat& heartbeat, Seconds timeout) {
  constexpr int kMostLines = 200;
  constexpr std::string_view kStart = "{\"";
  for (int lines = 0; lines < kMostLines && line.find(kStart) == std::string::npos; ++lines) {
    line = worker.exchange("", timeout, heartbeat);
  }
  if (const std::size_t start = line.find(kStart); start != std::string::npos) line.erase(0, start);
  if (line.starts_with("{\"op\"")) {
    throw ProcessFailure("the worker's command echoes its input, as a terminal does; use `ssh -T` or `adb shell -T`");
  }
  return line;
}

}  // namespace

Command local_worker() {
  return {std::filesystem::read_symlink("/proc/self/exe").replace_filename("gemmsmith-worker").string()};
}

Reply ask(Process& worker, const Request& request, const Heartbeat& heartbeat, Seconds timeout) {
  using enum Request::Kind;
  std::string line = worker.exchange(request_line(request) + '\n', timeout, heartbeat);
  if (request.kind == devices || request.kind == claim || request.kind == open) {
    line = after_greeting(worker, line, heartbeat, timeout);
  }
  try {
    return parse_reply(line, request);
  } catch (const InputError&) {
    throw ProcessFailure("the worker's reply makes no sense: {:.200}", line);
  }
}

Inventory take_inventory(const Command& worker, const Heartbeat& heartbeat) {
  Process process(worker);
  return ask(process, {Request::Kind::devices}, heartbeat).inventory;
}

}  // namespace gemmsmith
