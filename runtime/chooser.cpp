#include "runtime/chooser.hpp"

#include "runtime/errors.hpp"

namespace gemmsmith::runtime {

/// Each try costs a build, and a second failure points to the family.
bool Chooser::is_open(const Config& config) const {
  constexpr int kMostFailures = 2;
  const auto failures = failures_.find(config.family);
  return !passed_over_.contains(config.text) && (failures == failures_.end() || failures->second < kMostFailures) &&
         (last_resort_ == LastResort::scalar_family || config.text != scalar_choice().config.text);
}

bool Chooser::can_bind(const Config& config, DataType dtype) const try {
  std::ignore = bind(config.text, dtype);
  return true;
} catch (const Failure&) {
  return false;
}

const Config& Chooser::choice_for(const Problem& problem) const {
  const Config& first = selector_.select(problem).choice->config;
  if (!first_failure_ || is_open(first)) return first;
  for (const Answer& other : selector_.dispatcher_for(problem.dtype).alternatives(problem)) {
    if (is_open(other.choice->config) && can_bind(other.choice->config, problem.dtype)) return other.choice->config;
  }
  throw NoChoiceLeft(*first_failure_, !was_short_of_memory_);
}

Kernel Chooser::bind(std::string_view config, DataType dtype) const {
  const TunedTree* tree = selector_.dispatcher_for(dtype).tree_for(dtype);
  const Family* family = context_.family(parse_config(config).family);
  if (tree != nullptr && family != nullptr && tree->verified.was_edited(*family)) {
    throw InputError(
        "the family {} was edited after the model was tuned, so '{}' may no longer be right; tune it again",
        family->name, config);
  }
  return context_.kernel(config, dtype);
}

bool Chooser::try_out(const Kernel& kernel, const Problem& problem, const std::function<void()>& use) try {
  const TunedTree* tree = selector_.dispatcher_for(problem.dtype).tree_for(problem.dtype);
  const bool is_verified =
      tree != nullptr && tree->device.is_same_as(kernel.device()) && tree->verified.covers(kernel, problem);
  context_.verdicts.require_sound(kernel, problem, is_verified);
  try {
    with_public_errors(use);
  } catch (const Error& error) {
    // What is unsupported may be so for this size alone.
    if (is_fault_of_build(error) && error.kind() != Error::Kind::unsupported) {
      context_.verdicts.reject(kernel, problem, error);
    }
    throw;
  }
  return true;
} catch (const Error& error) {
  if (!is_fault_of_build(error) && !is_out_of_memory(error.status())) throw;
  pass_over(kernel.config(), problem.dtype, error);
  return false;
}

void Chooser::pass_over(const Config& config, DataType dtype, const Error& cause) {
  passed_over_.insert(config.text);
  ++failures_[config.family];
  if (!first_failure_) first_failure_ = cause;
  was_short_of_memory_ = was_short_of_memory_ || is_out_of_memory(cause.status());
  const std::string_view what = cause.what();
  notes_.push_back(fmt::format("'{}' fails here in {}, so the next choice takes its place: {}", config.text,
                               name_of(dtype), what.substr(0, std::min(what.find('\n'), what.find(" (-")))));
}

std::vector<std::string> Chooser::report() const {
  for (const std::string& note : notes_) context_.warnings.add(note);
  return notes_;
}

void Chooser::settle(const Problem& problem, const std::optional<Layout>& layout,
                     const std::function<void(const LaunchPlan&)>& require_valid,
                     const std::function<void(const Kernel&, const LaunchPlan&)>& use) {
  if (const auto note = selector_.note_on(problem.dtype)) notes_.push_back(*note);
  for (;;) {
    const Kernel kernel = bind(choice_for(problem).text, problem.dtype);
    std::optional<LaunchPlan> plan;
    try {
      plan = make_plan(kernel, problem, layout);
    } catch (const Unsupported& cause) {
      pass_over(kernel.config(), problem.dtype, {Error::Kind::unsupported, cause.what()});
      continue;
    }
    if (require_valid) require_valid(*plan);
    if (try_out(kernel, problem, [&] { use(kernel, *plan); })) break;
  }
  report();
}

}  // namespace gemmsmith::runtime
