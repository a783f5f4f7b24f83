#include "cli/interruption.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <tuple>

namespace gemmsmith::cli {
namespace {

std::atomic<Interruption*> current = nullptr;

void set_handlers(void (*handler)(int)) {
  std::signal(SIGINT, handler);
  std::signal(SIGTERM, handler);
  if (std::signal(SIGHUP, handler) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // as nohup asks
}

void set_deadline(timeval delay) {
  const itimerval once{{}, delay};
  setitimer(ITIMER_REAL, &once, nullptr);
}

}  // namespace

Interruption::Interruption(const std::string& message) : message_("\n" + message + "\n") {
  current = this;
  std::signal(SIGALRM, on_deadline);
  set_handlers(on_signal);
}

Interruption::~Interruption() {
  set_handlers(SIG_DFL);
  set_deadline({});
  current = nullptr;
}

void Interruption::on_signal(int /*signal*/) {
  if (Interruption* self = current; self != nullptr && !self->has_come_.exchange(true)) set_deadline({1, 500'000});
}

void Interruption::on_deadline(int /*signal*/) {
  if (const Interruption* self = current) {
    std::ignore = write(STDERR_FILENO, self->message_.data(), self->message_.size());
  }
  _exit(1);
}

}  // namespace gemmsmith::cli
