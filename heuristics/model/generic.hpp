// Choices for a device without timings or a tuned relative: a few rules for its kind, which generic.json lists.
#pragma once

#include <string>
#include <vector>

#include "heuristics/model/architecture.hpp"
#include "heuristics/model/model.hpp"

namespace gemmsmith {

struct GenericRule {
  Expression when;  ///< the choice is legal wherever it holds, in every data type
  KernelChoice choice;
};

struct DeviceKind {
  std::string name;
  WordPatterns words;  ///< a device's name has one of these. The last kind has none, and takes the rest.
  std::vector<GenericRule> rules;
};

const std::vector<DeviceKind>& device_kinds();
const DeviceKind& kind_of(std::string_view device_name);

/// The first that holds gives the choice, and without one it is the model's `generic`. These are the rules of the
/// model's own families only, since an application may be able to launch no others.
std::vector<const GenericRule*> generic_rules(const Model& model, const DeviceKind& kind);

}  // namespace gemmsmith
