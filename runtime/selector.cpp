#include "runtime/selector.hpp"

#include "heuristics/selector/included.hpp"
#include "heuristics/selector/model_file.hpp"
#include "runtime/errors.hpp"

namespace gemmsmith::runtime {

Answer Selector::State::select(const Problem& problem) const {
  check_problem(problem);
  Answer answer = dispatcher.select(problem);
  if (answer.choice == nullptr && answer.selector != nullptr) {
    throw Unsupported("the model has no legal choice for {}", problem.text());
  }
  if (answer.choice == nullptr) throw Unsupported("the model has no {} for this device", name_of(problem.dtype));
  return answer;
}

Selector::Selector(cl_device_id device)
    : state_(with_public_errors(
          [&] { return std::make_shared<const State>(included_model(), describe(cl::Device(device, true))); })) {}

Selector::Selector(const std::filesystem::path& model, cl_device_id device)
    : state_(with_public_errors(
          [&] { return std::make_shared<const State>(read_model(model), describe(cl::Device(device, true))); })) {}

Selector::Choice Selector::select(const Problem& problem) const {
  return with_public_errors([&] {
    const Answer answer = state_->select(problem);
    return Choice{answer.choice->config.text, answer.match, answer.tuned_on()};
  });
}

std::string Selector::warning(const Problem& problem) const {
  return with_public_errors([&] {
    check_problem(problem);
    return fmt::to_string(fmt::join(state_->dispatcher.caveats(problem), "\n"));
  });
}

}  // namespace gemmsmith::runtime
