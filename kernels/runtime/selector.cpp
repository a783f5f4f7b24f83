#include "gemmsmith/runtime.hpp"
#include "heuristics/dispatch.hpp"
#include "heuristics/model_file.hpp"
#include "kernels/runtime/errors.hpp"

namespace gemmsmith::runtime {

struct Selector::State {
  State(Model read, std::string device_name) : model(std::move(read)), dispatcher(model, std::move(device_name)) {}

  Model model;
  Dispatcher dispatcher;
};

Selector::Selector(const std::filesystem::path& model, cl_device_id device)
    : state_(with_public_errors(
          [&] { return std::make_shared<const State>(read_model(model), describe(cl::Device(device, true)).name); })) {}

Selector::Choice Selector::select(const Problem& problem) const {
  return with_public_errors([&] {
    check_sizes(problem);
    const Answer answer = state_->dispatcher.select(problem);
    if (answer.choice == nullptr) throw Unsupported("the model has no {} for this device", name_of(problem.dtype));
    return Choice{answer.choice->config.text, name_of(answer.match)};
  });
}

}  // namespace gemmsmith::runtime
