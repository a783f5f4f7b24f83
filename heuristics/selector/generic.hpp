// Choices for a device without timings or a tuned relative: a few rules for its kind, which generic.json lists.
#pragma once

#include <string>
#include <vector>

#include "heuristics/selector/architecture.hpp"
#include "heuristics/selector/model.hpp"

namespace gemmsmith {

struct GenericRule {
  Expression when;  ///< the choice is legal wherever it holds, in every data type of its family
  KernelChoice choice;
};

struct DeviceKind {
  std::string name;
  WordPatterns words;  ///< a device's name has one of these. The last kind has none, and takes the rest.
  std::vector<GenericRule> rules;
};

const std::vector<DeviceKind>& device_kinds();
const DeviceKind& kind_of(std::string_view device_name);

/// Legal for every problem of the type on every device, and reasonable on most.
const KernelChoice& generic_choice(DataType dtype);

/// Legal for every problem of every type on every device, and slow. Only the runtime chooses it, when all else has
/// failed.
const KernelChoice& scalar_choice();

/// What a model chooses for the type where no rule holds; null if it lacks the family for that.
const KernelChoice* last_resort(const Model& model, DataType dtype);

/// The first that holds gives the choice. These are the rules of the families that the model was tuned with only, since
/// an application may be able to launch no others.
std::vector<const GenericRule*> generic_rules(const Model& model, const DeviceKind& kind, DataType dtype);

}  // namespace gemmsmith
