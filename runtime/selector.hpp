// What the copies of a runtime::Selector share.
#pragma once

#include "gemmsmith/runtime.hpp"
#include "heuristics/selector/dispatch.hpp"

namespace gemmsmith::runtime {

struct Selector::State {
  State(Model read, const Device& device)
      : model(std::move(read)), dispatcher(model, model.tuned_name(device), device) {}

  /// Throws unless the problem is valid, and the model has its data type.
  [[nodiscard]] Answer select(const Problem& problem) const;

  Model model;
  Dispatcher dispatcher;
};

}  // namespace gemmsmith::runtime
