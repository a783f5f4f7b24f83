// Builds and verifies every program that a selector needs for a workload, and collects their binaries.
#pragma once

#include "heuristics/model/model.hpp"
#include "kernels/catalog.hpp"
#include "tuner/transport/worker_client.hpp"

namespace gemmsmith {

struct PrecompileOptions {
  Command worker;
  std::string device = {};
  Seconds timeout{60};
};

/// A range counts from the length 1 on, as a layer does. Throws a Failure if a program fails.
Precompiled precompile(const Model& model, const std::vector<Shape>& shapes, const PrecompileOptions& options,
                       const Catalog& catalog, Progress& progress);

}  // namespace gemmsmith
