// Answers a tuning from a timing table, one cell at a time. It shows what the search would find, with no device.
#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "heuristics/timings/timings.hpp"
#include "kernels/catalog.hpp"
#include "support/progress.hpp"
#include "tuner/measure/measurer.hpp"

namespace gemmsmith {

struct ReplayOptions {
  std::filesystem::path table;
  std::string device = {};                 ///< picks one of several, or names the only one
  std::vector<std::string> families = {};  ///< if empty, all
  DataType dtype = DataType::f32;          ///< for rows that name none
  std::int64_t compute_units = 0;          ///< unless 0, it replaces the table's own
};

class Replay : public Measurer {
 public:
  /// Throws an InputError for a faulty table, or a device or family that it lacks.
  Replay(const ReplayOptions& options, const Catalog& catalog, Progress& progress);

  [[nodiscard]] Abilities abilities() const override { return {.is_live = false, .verifies = false}; }
  const Device& device() override { return tables_.begin()->second.device; }
  [[nodiscard]] const std::vector<Family>& families() const override { return families_; }
  /// Without shapes of the user's, it is all that the table has.
  [[nodiscard]] std::vector<Shape> workload(const std::vector<Shape>& given) const override;
  TimingMethod start(const MethodChoice& choice, const std::optional<TimingMethod>& stored) override;
  Intake begin(DataType dtype, const std::vector<Problem>& problems) override;
  Measured time(const TimeRequest& request) override;

 private:
  void keep_families(const std::vector<std::string>& names);
  [[nodiscard]] std::span<const Attempt> cell(std::size_t config, const Problem& problem) const;

  std::filesystem::path file_;
  Progress& progress_;
  std::map<DataType, Timings> tables_;  ///< with attempts sorted by shape and configuration
  std::map<Problem, std::size_t> shape_at_;
  std::vector<Family> families_;
  std::map<std::pair<std::string, std::string>, std::size_t> config_at_;  ///< by family and text, in the present type
};

}  // namespace gemmsmith
