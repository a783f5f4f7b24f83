#include "gemmsmith/runtime.hpp"
#include "heuristics/model/dispatch.hpp"
#include "heuristics/model/included.hpp"
#include "heuristics/model/model_file.hpp"
#include "runtime/errors.hpp"

namespace gemmsmith::runtime {

struct Selector::State {
  State(Model read, cl_device_id device)
      : model(std::move(read)), dispatcher(model, model.name_for(describe(cl::Device(device, true)))) {}

  Model model;
  Dispatcher dispatcher;
};

Selector::Selector(cl_device_id device)
    : state_(with_public_errors([&] { return std::make_shared<const State>(included_model(), device); })) {}

Selector::Selector(const std::filesystem::path& model, cl_device_id device)
    : state_(with_public_errors([&] { return std::make_shared<const State>(read_model(model), device); })) {}

Selector::Choice Selector::select(const Problem& problem) const {
  return with_public_errors([&] {
    check_problem(problem);
    const Answer answer = state_->dispatcher.select(problem);
    if (answer.choice == nullptr) throw Unsupported("the model has no {} for this device", name_of(problem.dtype));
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
