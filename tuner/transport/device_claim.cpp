#include "tuner/transport/device_claim.hpp"

namespace gemmsmith {
namespace {

constexpr std::chrono::seconds kRenewal{1};
constexpr Seconds kLongestSilence{4};
constexpr Seconds kLongestLogin{20};

}  // namespace

DeviceClaim::DeviceClaim(Command worker, std::size_t device_index, Seconds reconnect, const Heartbeat& heartbeat,
                         Progress& progress)
    : worker_(std::move(worker)),
      request_{.kind = Request::Kind::claim, .device = device_index},
      reconnect_(reconnect),
      progress_(progress),
      keeper_([this](const std::stop_token& stop) { keep(stop); }) {
  cuts(heartbeat);
}

std::size_t DeviceClaim::cuts(const Heartbeat& heartbeat) {
  std::unique_lock lock(mutex_);
  const std::size_t question = ++asked_;
  changed_.notify_all();
  const auto is_settled = [&] { return answered_ >= question || !failure_.empty(); };
  while (!changed_.wait_for(lock, std::chrono::milliseconds(100), is_settled)) {
    if (heartbeat) heartbeat();
  }
  lock.unlock();
  return cuts_so_far();
}

std::size_t DeviceClaim::cuts_so_far() {
  const std::lock_guard lock(mutex_);
  if (!failure_.empty()) throw Failure("{}", failure_);
  return cuts_;
}

void DeviceClaim::keep(const std::stop_token& stop) try {
  const Heartbeat heartbeat = [&] {
    if (stop.stop_requested()) throw Failure("the claim was given up");
  };
  std::unique_ptr<Process> holder = claim(heartbeat, kPreparationTimeout);
  std::size_t cuts = 0;
  for (;;) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kRenewal, [&] { return asked_ > answered_; });
    const std::size_t question = asked_;
    lock.unlock();
    try {
      ask(*holder, request_, heartbeat, kLongestSilence);
    } catch (const ProcessFailure&) {
      is_lost_ = true;
      holder.reset();
      holder = claim_again(heartbeat);
      is_lost_ = false;
      ++cuts;
    }
    lock.lock();
    answered_ = question;
    cuts_ = cuts;
    changed_.notify_all();
  }
} catch (const std::exception& error) {
  const std::lock_guard lock(mutex_);
  failure_ = error.what();
  changed_.notify_all();
}

std::unique_ptr<Process> DeviceClaim::claim(const Heartbeat& heartbeat, Seconds timeout) {
  auto holder = std::make_unique<Process>(worker_);
  if (ask(*holder, request_, heartbeat, timeout).is_claimed) return holder;
  progress_.note("Waiting for another gemmsmith to finish with the device");
  while (!ask(*holder, request_, heartbeat, timeout).is_claimed) pause_for(Seconds(0.2), heartbeat);
  return holder;
}

std::unique_ptr<Process> DeviceClaim::claim_again(const Heartbeat& heartbeat) {
  progress_.note("warning: the connection to the device was lost; connecting again");
  const auto give_up = Clock::now() + reconnect_;
  for (;; pause_for(kRenewal, heartbeat)) {
    try {
      return claim(heartbeat, kLongestLogin);
    } catch (const Failure& error) {  // a board that is starting may answer before its driver does
      if (Clock::now() < give_up) continue;
      throw Failure(
          "the connection to the device was lost, and did not come back within {:g} s: {}\n"
          "All results so far are kept, and the same command continues from there",
          reconnect_.count(), error.what());
    }
  }
}

}  // namespace gemmsmith
