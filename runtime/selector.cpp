#include "runtime/selector.hpp"

#include "heuristics/selector/included.hpp"
#include "heuristics/selector/model_file.hpp"
#include "runtime/errors.hpp"

namespace gemmsmith::runtime {

Selector::State::State(Model read, const Device& device)
    : model(std::move(read)), own(model, model.tuned_name(device), device), device_(device) {}

const Dispatcher& Selector::State::included() const {
  std::call_once(is_included_made_,
                 [&] { included_.emplace(included_model(), included_model().tuned_name(device_), device_); });
  return included_.value();
}

std::optional<std::string> Selector::State::note_on(DataType dtype) const {
  if (own.has_type(dtype)) return std::nullopt;
  return fmt::format("the model has no {} for this device, so the included selectors choose", name_of(dtype));
}

Answer Selector::State::select(const Problem& problem) const {
  check_problem(problem);
  Answer answer = dispatcher_for(problem.dtype).select(problem);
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
    std::vector<std::string> lines = state_->dispatcher_for(problem.dtype).caveats(problem);
    if (const auto note = state_->note_on(problem.dtype)) lines.insert(lines.begin(), *note);
    return fmt::to_string(fmt::join(lines, "\n"));
  });
}

}  // namespace gemmsmith::runtime
