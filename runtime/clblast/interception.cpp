#include "runtime/clblast/interception.hpp"

#include <unistd.h>

#include <cstdio>
#include <set>

#include "runtime/clblast/call_record.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace gemmsmith::runtime {
namespace {

void say(const std::string& text) { std::fputs(("gemmsmith: " + text + '\n').c_str(), stderr); }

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

  std::optional<cl_int> run(cl_command_queue queue, const Problem& problem, std::span<const PlanCache::Call> calls,
                            cl_event* done) {
    const std::shared_ptr<PlanCache> plans = queue != nullptr && !calls.empty() ? plans_for(queue) : nullptr;
    std::optional<Error> error;
    bool may_have_launched = false;
    try {
      if (plans != nullptr) plans->enqueue(queue, problem, calls, {}, done);
    } catch (const NoChoiceLeft& thrown) {
      error = thrown;
    } catch (const Error& thrown) {
      error = thrown;
      may_have_launched = thrown.kind() == Error::Kind::opencl && thrown.status() != CL_INVALID_MEM_OBJECT;
    }

    const std::lock_guard lock(mutex_);
    if (plans != nullptr) {
      for (const std::string_view line : split(plans->context().warning(), "\n")) say_once(std::string(line));
    }
    const bool is_valid = plans != nullptr && (!error || error->kind() != Error::Kind::invalid_input);
    if (is_valid && !record_.empty()) recorded_[problem] += calls.size();
    if (may_have_launched) return error->status();  // so CLBlast must not do the same again
    if (plans != nullptr && !error) {
      ++ours_;
      return CL_SUCCESS;
    }
    if (error && (is_valid || is_verbose_)) say_once(fmt::format("CLBlast takes a call: {}", error->what()));
    ++passed_on_;
    return std::nullopt;
  }

 private:
  /// Null for a faulty queue or model.
  std::shared_ptr<PlanCache> plans_for(cl_command_queue handle) try {
    constexpr std::size_t kMostContexts = 8;  // each is retained, and some programs make many
    const cl::CommandQueue queue(handle, true);
    const cl::Context context = queue.getInfo<CL_QUEUE_CONTEXT>();
    const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
    const std::lock_guard lock(mutex_);
    const std::pair key(context(), device());
    if (const auto found = plans_.find(key); found != plans_.end()) return found->second;
    if (plans_.size() >= kMostContexts) plans_.clear();
    try {
      plans_[key] = std::make_shared<PlanCache>(Context(context(), device()),
                                                model_.empty() ? Selector(device()) : Selector(model_, device()),
                                                LastResort::callers_own);
    } catch (const Error& error) {
      say_once(fmt::format("CLBlast takes all calls: {}", error.what()));
    }
    return plans_[key];
  } catch (const cl::Error&) {
    return nullptr;
  }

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

  static std::filesystem::path absolute_setting(const char* name) {
    const std::filesystem::path path = environment_variable(name);
    return path.empty() ? path : std::filesystem::absolute(path);
  }

  // The program may change its folder later.
  const std::filesystem::path model_ = absolute_setting("GEMMSMITH_MODEL"),
                              record_ = absolute_setting("GEMMSMITH_RECORD");
  const bool is_verbose_ = environment_variable("GEMMSMITH_VERBOSE") == "1";
  const pid_t process_ = getpid();  ///< a child that it forks inherits the counts, and must not record them again

  std::mutex mutex_;
  std::map<std::pair<cl_context, cl_device_id>, std::shared_ptr<PlanCache>> plans_;
  std::map<Problem, std::size_t> recorded_;
  std::set<std::string> said_;
  std::size_t ours_ = 0, passed_on_ = 0;
};

}  // namespace

std::optional<cl_int> intercept(const cl_command_queue* queue, const Problem& problem,
                                std::span<const PlanCache::Call> calls, cl_event* done) noexcept try {
  return Interception::instance().run(queue != nullptr ? *queue : nullptr, problem, calls, done);
} catch (const std::exception&) {
  return CL_OUT_OF_HOST_MEMORY;
}

}  // namespace gemmsmith::runtime
