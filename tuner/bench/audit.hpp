// Scores a model on a device, with shapes that are drawn afresh: each choice is timed beside its rivals.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "heuristics/selector/model.hpp"
#include "kernels/catalog.hpp"
#include "tuner/measure/device_access.hpp"
#include "tuner/measure/program_client.hpp"
#include "workloads/domain.hpp"

namespace gemmsmith {

struct AuditOptions {
  DeviceOptions device;
  ProgramOptions program = {};        ///< times in place of the device
  std::optional<Domain> domain = {};  ///< by default that of each tree, or else `any`
  std::vector<DataType> dtypes = {};  ///< if empty, those that the model has a tree in
  std::size_t count = 200;            ///< of shapes in each data type
  std::uint64_t seed = 1;
  std::filesystem::path database = {};     ///< its winners are rivals too, and its shapes are not drawn
  std::vector<std::string> families = {};  ///< if any, only winners among these are
  MethodChoice method = {};                ///< by default, as the model was timed
  std::size_t most_winners = 40;     ///< of the database that the model lacks; those that won most shapes come first
  std::optional<Seconds> time = {};  ///< for timing; once it is over, each data type gets no more than a few shapes
};

struct Entrant {
  std::string config;
  Outcome outcome;
};

struct AuditedShape {
  Problem problem;
  Entrant choice;
  std::optional<Entrant> rival = {};  ///< the fastest other configuration, if any ran

  /// The best time over the choice's, which is 0 if the choice did not run.
  [[nodiscard]] double share() const;
};

struct Audit {
  Device device;
  std::optional<TimingMethod> method = {};  ///< none for a measuring program
  std::vector<AuditedShape> shapes = {};
  std::map<DataType, std::string> domains = {};

  [[nodiscard]] std::vector<AuditedShape> shapes_in(DataType dtype) const;
};

/// Nothing if no choice ran. The geometric mean leaves out those that did not, and the other two count them as 0.
std::optional<Score> score_of(std::span<const AuditedShape> shapes);

Audit audit(const Model& model, const AuditOptions& options, const Catalog& catalog, Progress& progress);

}  // namespace gemmsmith
