// Getting a model's choices ready to be timed on a device.
#pragma once

#include <vector>

#include "heuristics/selector/model.hpp"
#include "kernels/catalog.hpp"
#include "tuner/measure/device_access.hpp"
#include "tuner/session/budget.hpp"

namespace gemmsmith {

/// A progress line over some shapes, which goes on during every wait.
class ShapeProgress {
 public:
  /// `verb` is such as "timing".
  ShapeProgress(Progress& progress, std::string verb) : progress_(progress), verb_(std::move(verb)) {}

  /// The clock starts now.
  void start(std::size_t shapes, std::optional<Seconds> time = {});
  void count_shape();
  [[nodiscard]] bool is_done() const { return done_->share_spent() >= 1; }
  [[nodiscard]] Heartbeat heartbeat() const;

 private:
  Progress& progress_;
  std::string verb_;
  std::optional<Budget> done_;
  std::size_t timed_ = 0, shapes_ = 0;
};

/// The device to time a model on. Where `options` name none, it prefers one that the model was tuned on.
std::unique_ptr<DeviceAccess> device_for(const Model& model, const DeviceOptions& options, const Catalog& catalog,
                                         Heartbeat heartbeat);

/// The configuration for each shape, after a note on whatever makes the choices doubtful on this device.
std::vector<Config> choices_of(const Model& model, const std::vector<Shape>& shapes, const Device& device,
                               const Catalog& catalog, Progress& progress);

/// Fills the caches with each shape's configurations, from several workers: one would take minutes over CLBlast's.
/// Failures show once they are measured.
void build_ahead(const std::vector<std::vector<Config>>& configs, const std::vector<Shape>& shapes,
                 DeviceAccess& access, const Catalog& catalog);

}  // namespace gemmsmith
