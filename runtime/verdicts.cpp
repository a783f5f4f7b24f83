#include "runtime/verdicts.hpp"

#include <nlohmann/json.hpp>

#include "runtime/errors.hpp"
#include "runtime/verify/build_check.hpp"
#include "runtime/verify/self_check.hpp"

namespace gemmsmith {
namespace {

std::string file_for(const std::string& key) { return key + ".check"; }

/// A failure says nothing of a build while the compiler or the device fails with any kernel.
bool device_works(const ProgramCache& programs) try {
  return !run_known_good_kernel(programs.context(), cl::CommandQueue(programs.context(), programs.device()));
} catch (const cl::Error&) {
  return false;
}

}  // namespace

bool is_fault_of_build(const runtime::Error& error) {
  if (error.kind() != runtime::Error::Kind::opencl) return error.kind() != runtime::Error::Kind::invalid_input;
  return !is_out_of_memory(error.status()) && !is_callers_fault(error.status());
}

Verdicts::Verdict& Verdicts::verdict_for(const std::string& key) {
  const std::lock_guard lock(mutex_);
  return verdicts_[key];
}

void Verdicts::require_sound(const Kernel& kernel, const Problem& problem, bool is_verified) {
  const std::string key = check_key(kernel, problem, programs_);
  Verdict& verdict = verdict_for(key);
  const std::lock_guard lock(verdict.mutex);
  const auto is_open = [&] { return !verdict.is_sound && !verdict.failure && !is_verified; };
  if (is_open()) load(key, verdict);
  if (is_open()) check(kernel, problem, key, verdict);
  if (verdict.failure) throw runtime::Error(*verdict.failure);
}

void Verdicts::reject(const Kernel& kernel, const Problem& problem, const runtime::Error& error) {
  Verdict& verdict = verdict_for(check_key(kernel, problem, programs_));
  const std::lock_guard lock(verdict.mutex);
  verdict.failure = error;
}

/// A file is empty for a build that passed, and else has its error as JSON.
void Verdicts::load(const std::string& key, Verdict& verdict) const {
  const std::optional<std::string> stored = programs_.folder().load(file_for(key));
  verdict.is_sound = programs_.has_checked(key) || stored == "";
  if (verdict.is_sound || !stored) return;
  const Json error = parse_json(*stored);
  verdict.failure.emplace(error.at("kind").get<runtime::Error::Kind>(), error.at("what"), error.at("status"));
}

void Verdicts::check(const Kernel& kernel, const Problem& problem, const std::string& key, Verdict& verdict) const {
  try {
    with_public_errors([&] { check_build(kernel, problem, programs_); });
    verdict.is_sound = true;
    programs_.folder().save(file_for(key), "");
  } catch (const runtime::Error& error) {
    if (!is_fault_of_build(error)) throw;
    verdict.failure = error;
    if (!programs_.folder().keeps_files() || !device_works(programs_)) return;
    programs_.folder().save(file_for(key),
                            json_text({{"kind", error.kind()}, {"what", error.what()}, {"status", error.status()}}));
  }
}

}  // namespace gemmsmith
