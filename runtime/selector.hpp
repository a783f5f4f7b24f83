// What the copies of a runtime::Selector share.
#pragma once

#include "gemmsmith/runtime.hpp"
#include "heuristics/selector/dispatch.hpp"

namespace gemmsmith::runtime {

struct Selector::State {
  State(Model read, const Device& device);

  /// The model's, or that of the included selectors if the model lacks the type.
  [[nodiscard]] const Dispatcher& dispatcher_for(DataType dtype) const {
    return own.has_type(dtype) ? own : included();
  }
  /// A warning if it does lack the type.
  [[nodiscard]] std::optional<std::string> note_on(DataType dtype) const;
  /// Throws unless the problem is valid and has a choice.
  [[nodiscard]] Answer select(const Problem& problem) const;

  Model model;
  Dispatcher own;

 private:
  [[nodiscard]] const Dispatcher& included() const;

  Device device_;
  mutable std::once_flag is_included_made_;
  mutable std::optional<Dispatcher> included_;
};

}  // namespace gemmsmith::runtime
