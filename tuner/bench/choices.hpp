// Getting a model's choices ready to be timed on a device.
#pragma once

#include <vector>

#include "heuristics/selector/model.hpp"
#include "kernels/catalog.hpp"
#include "tuner/measure/device_access.hpp"

namespace gemmsmith {

/// Whether the device is one to prefer for this model, where the user named none.
bool is_tuned_for(const Model& model, const Device& device);

/// The configuration for each shape, after a note on whatever makes the choices doubtful on this device.
std::vector<Config> choices_of(const Model& model, const std::vector<Shape>& shapes, const Device& device,
                               const Catalog& catalog, Progress& progress);

/// Fills the caches with each shape's configurations, from several workers: one would take minutes over CLBlast's.
/// Failures show once they are measured.
void build_ahead(const std::vector<std::vector<Config>>& configs, const std::vector<Shape>& shapes,
                 DeviceAccess& access, const Catalog& catalog);

}  // namespace gemmsmith
