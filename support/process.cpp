#include "support/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <future>
#include <thread>

namespace gemmsmith {
namespace {

constexpr std::size_t kMaxLine = std::size_t{64} << 20;
constexpr std::size_t kErrorsKept = 600;

/// Sockets rather than pipes: writing to a dead child is then an error and no SIGPIPE.
std::array<int, 2> connected_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw Failure("cannot connect to a worker: {}", std::generic_category().message(errno));
  }
  return ends;
}

/// Appends what can be read without waiting. False at the end of the stream.
bool receive(int descriptor, std::string& text) {
  std::array<char, 65536> buffer{};
  const ssize_t count = recv(descriptor, buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

/// Returns an error number, and destroys the actions.
int spawn(pid_t& pid, std::vector<std::string> words, posix_spawn_file_actions_t& actions,
          const posix_spawnattr_t* attributes) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const int error = posix_spawnp(&pid, arguments[0], &actions, attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

int status_at_end(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}

}  // namespace

int run_to_files(const std::vector<std::string>& command, const std::string& output, const std::string& errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t pid = -1;
  if (spawn(pid, command, actions, nullptr) != 0) return -1;
  const int status = status_at_end(pid);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

void pause_for(Seconds time, const Heartbeat& heartbeat) {
  const auto end = Clock::now() + time;
  while (Clock::now() < end) {
    if (heartbeat) heartbeat();
    std::this_thread::sleep_for(std::min<Seconds>(end - Clock::now(), Seconds(0.1)));
  }
}

Process::Process(const std::vector<std::string>& command, std::string subject) : subject_(std::move(subject)) {
  const auto channel = connected_pair();
  const auto errors = connected_pair();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, channel[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, channel[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors[1], STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  const int error = spawn(pid_, command, actions, &attributes);
  posix_spawnattr_destroy(&attributes);
  close(channel[1]);
  close(errors[1]);
  channel_ = channel[0];
  errors_ = errors[0];
  if (error == 0) return;
  close(channel_);
  close(errors_);
  throw Failure("cannot start {}: {}", command[0], std::generic_category().message(error));
}

Process::~Process() {
  kill_and_wait();
  close(channel_);
  if (errors_ >= 0) close(errors_);
}

/// A process that is stuck inside a driver does not even die of SIGKILL, and is then left to a thread.
int Process::kill_and_wait() {
  constexpr Seconds kPatience{5};
  if (pid_ < 0) return 0;
  kill(-pid_, SIGKILL);
  std::packaged_task<int()> reap([pid = std::exchange(pid_, -1)] { return status_at_end(pid); });
  std::future<int> status = reap.get_future();
  std::thread(std::move(reap)).detach();
  return status.wait_for(kPatience) == std::future_status::ready ? status.get() : SIGKILL;
}

/// Drivers chatter on standard error. Only the end is kept, to explain a crash.
void Process::read_errors() {
  if (errors_ >= 0 && !receive(errors_, last_errors_)) close(std::exchange(errors_, -1));
  if (last_errors_.size() > kErrorsKept) last_errors_.erase(0, last_errors_.size() - kErrorsKept);
}

void Process::fail_as_ended() {
  const int status = kill_and_wait();
  read_errors();
  last_errors_.erase(last_errors_.find_last_not_of('\n') + 1);
  const std::string how =
      WIFSIGNALED(status) ? fmt::format("was ended by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                          : fmt::format("exited with status {}", WEXITSTATUS(status));
  throw ProcessFailure("{} {}{}{}", subject_, how, last_errors_.empty() ? "" : ":\n", last_errors_);
}

std::string Process::take_unread() {
  receive(channel_, received_);
  return std::exchange(received_, {});
}

void Process::close_input(Seconds patience) {
  shutdown(channel_, SHUT_WR);
  for (const auto start = Clock::now(); Clock::now() - start < patience && receive(channel_, received_);
       received_.clear()) {
    read_errors();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::string Process::exchange(std::string_view unsent, Seconds timeout, const Heartbeat& heartbeat) {
  const auto start = Clock::now();
  if (!unsent.empty()) last_errors_.clear();
  std::size_t end = received_.find('\n');
  // A login's greeting can come before a long text has all been sent.
  const auto is_done = [&] { return end != std::string::npos && unsent.empty(); };
  while (!is_done()) {
    if (heartbeat) heartbeat();
    if (received_.size() > kMaxLine) throw ProcessFailure("{} sent an endless line", subject_);
    std::array<pollfd, 2> watched{
        {{channel_, static_cast<short>(unsent.empty() ? POLLIN : POLLIN | POLLOUT), 0}, {errors_, POLLIN, 0}}};
    poll(watched.data(), watched.size(), 100);
    if (watched[1].revents != 0) read_errors();
    if ((watched[0].revents & POLLOUT) != 0) {
      const ssize_t sent = send(channel_, unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      if (sent > 0) unsent.remove_prefix(static_cast<std::size_t>(sent));
    }
    const std::size_t searched = received_.size();
    if (!receive(channel_, received_)) fail_as_ended();
    end = std::min(end, received_.find('\n', searched));
    // After reading, so that a reply that came while we were suspended still counts.
    if (!is_done() && Clock::now() - start > timeout) {
      throw ProcessTimeout("no result within {:g} s", timeout.count());
    }
  }
  std::string reply = received_.substr(0, end);
  received_.erase(0, end + 1);
  return reply;
}

}  // namespace gemmsmith
