// Builds and verifies every program that a selector needs for a workload, and collects their binaries.
#pragma once

#include "heuristics/selector/model.hpp"
#include "kernels/catalog.hpp"
#include "tuner/measure/device_access.hpp"

namespace gemmsmith {

/// A range counts from the length 1 on, as a layer does. Throws a Failure if a program fails.
Precompiled precompile(const Model& model, const std::vector<Shape>& shapes, const DeviceOptions& options,
                       const Catalog& catalog, Progress& progress);

}  // namespace gemmsmith
