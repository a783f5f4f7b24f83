#include "runtime/clblast/interception.hpp"
#include "support/files.hpp"

#include <cstdio>
#include <fstream>
#include <set>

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
    try {
      if (plans != nullptr) plans->enqueue(queue, problem, calls, {}, done);
    } catch (const Error& thrown) {
      error = thrown;
    }

    const std::lock_guard lock(mutex_);
    const bool is_valid = plans != nullptr && (!error || error->kind() != Error::Kind::invalid_input);
    if (is_valid && !record_.empty()) recorded_[problem] += calls.size();
    // Some launches may have been enqueued, so CLBlast must not do the same again.
    if (error && error->kind() == Error::Kind::opencl && error->status() != CL_INVALID_MEM_OBJECT) {
      return error->status();
    }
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
                                                model_.empty() ? Selector(device()) : Selector(model_, device()));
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
    if (recorded_.empty()) return;
    // It appends, so that one file takes the shapes of several runs or processes.
    std::ofstream file(record_, std::ios::app | std::ios::ate);
    std::string text = file.tellp() > 0 ? "" : "m,n,k,b,dtype,trans_a,trans_b,rhs_constant,count\n";
    for (const auto& [problem, count] : recorded_) {
      text += fmt::format("{},{},{},{},{},{:d},{:d},0,{}\n", problem.m, problem.n, problem.k, problem.b,
                          name_of(problem.dtype), problem.trans_a, problem.trans_b, count);
    }
    if (!(file << text).flush()) say(fmt::format("cannot write GEMMSMITH_RECORD, {}", record_.string()));
  }

  static std::filesystem::path absolute_setting(const char* name) {
    const std::filesystem::path path = environment_variable(name);
    return path.empty() ? path : std::filesystem::absolute(path);
  }

  // The program may change its folder later.
  const std::filesystem::path model_ = absolute_setting("GEMMSMITH_MODEL"),
                              record_ = absolute_setting("GEMMSMITH_RECORD");
  const bool is_verbose_ = environment_variable("GEMMSMITH_VERBOSE") == "1";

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
