#include "runtime/clblast/interception.hpp"

#include <unistd.h>

#include <cstdio>
#include <set>

#include "runtime/clblast/call_record.hpp"
#include "runtime/clblast/context_pool.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gemmsmith::runtime {
namespace {

void say(const std::string& text) { std::fputs(("gemmsmith: " + text + '\n').c_str(), stderr); }

std::filesystem::path absolute_setting(const char* name) {
  const std::filesystem::path path = environment_variable(name);
  return path.empty() ? path : std::filesystem::absolute(path);
}

/// Batches that are not evenly spaced, or differ in alpha or beta, take a launch each. CLBlast needs only one, which is
/// better for many small ones.
void require_worth_launches(const Problem& problem, std::size_t launches) {
  constexpr std::size_t kFewLaunches = 8;
  constexpr double kLargeFlops = 2 * 256 * 256 * 256;
  if (launches == 0) throw Error(Error::Kind::invalid_input, "there is no batch");
  if (launches <= kFewLaunches || problem.flops() >= kLargeFlops) return;
  throw Error(Error::Kind::unsupported,
              "its many small batches are unevenly spaced or scaled, and would take a launch each");
}

class Interception {
 public:
  /// It is never destroyed, since the driver may have shut down before a destructor could release its objects.
  static Interception& instance() {
    static Interception* const only = [] {
      auto* made = new Interception;
      std::atexit([] { instance().report(); });
      return made;
    }();
    return *only;
  }

  cl_int run(cl_command_queue queue, const Problem& problem, std::span<const PlanCache::Call> calls, cl_event* done,
             const std::function<cl_int()>& by_clblast) {
    std::shared_ptr<PlanCache> plans;
    std::optional<Error> error;
    bool may_have_launched = false;
    try {
      require_worth_launches(problem, calls.size());
      plans = contexts.plans_for(queue, problem.flops() * static_cast<double>(calls.size()));
      plans->enqueue(queue, problem, calls, {}, done);
    } catch (const NoChoiceLeft& thrown) {
      error = thrown;
    } catch (const Error& thrown) {
      error = thrown;
      may_have_launched =
          plans != nullptr && thrown.kind() == Error::Kind::opencl && thrown.status() != CL_INVALID_MEM_OBJECT;
    }
    // If some launch was made, CLBlast must not do the same again.
    const bool is_passed_on = error && !may_have_launched;
    const cl_int status = is_passed_on ? by_clblast() : error ? error->status() : CL_SUCCESS;

    const std::lock_guard lock(mutex_);
    if (plans != nullptr) {
      for (const std::string_view line : split(plans->context().warning(), "\n")) say_once(std::string(line));
    }
    // A call that CLBlast refuses too is the program's fault, and has its status.
    if (is_passed_on && (status == CL_SUCCESS || is_verbose_)) {
      say_once(fmt::format("CLBlast takes a call: {}", error->what()));
    }
    if (status == CL_SUCCESS && !record_.empty()) recorded_[problem] += calls.size();
    ++(is_passed_on ? passed_on_ : ours_);
    return status;
  }

  // The program may change its folder later.
  ContextPool contexts{absolute_setting("GEMMSMITH_MODEL"), {.precompiled = absolute_setting("GEMMSMITH_PRECOMPILED")}};

 private:
  void say_once(const std::string& text) {
    constexpr std::size_t kMostSaid = 10;
    if (said_.size() < kMostSaid && said_.insert(text).second) say(text);
  }

  void report() {
    const std::lock_guard lock(mutex_);
    if (is_verbose_) say(fmt::format("our kernels ran {} calls, and CLBlast got {}", ours_, passed_on_));
    if (recorded_.empty() || getpid() != process_) return;
    try {
      const std::filesystem::path written = record_calls(record_, recorded_);
      if (written != record_) {
        say(fmt::format("{} is no shapes file, so {} has the calls", record_.string(), written.string()));
      }
    } catch (const std::exception& error) {
      say(fmt::format("GEMMSMITH_RECORD: {}", error.what()));
    }
  }

  const std::filesystem::path record_ = absolute_setting("GEMMSMITH_RECORD");
  const bool is_verbose_ = environment_variable("GEMMSMITH_VERBOSE") == "1";
  const pid_t process_ = getpid();  ///< a child that it forks inherits the counts, and must not record them again

  std::mutex mutex_;
  std::map<Problem, std::size_t> recorded_;
  std::set<std::string> said_;
  std::size_t ours_ = 0, passed_on_ = 0;
};

}  // namespace

void forget_contexts() noexcept { Interception::instance().contexts.clear(); }

cl_int intercept(const cl_command_queue* queue, const Problem& problem, std::span<const PlanCache::Call> calls,
                 cl_event* done, const std::function<cl_int()>& by_clblast) noexcept try {
  if (queue == nullptr || *queue == nullptr) return by_clblast();
  return Interception::instance().run(*queue, problem, calls, done, by_clblast);
} catch (const std::exception&) {
  return CL_OUT_OF_HOST_MEMORY;
}

}  // namespace gemmsmith::runtime
