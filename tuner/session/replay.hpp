// Answers a tuning from a timing table, one cell at a time. It shows what the search would find, with no device.
#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "tuner/session/measurer.hpp"

namespace gemmsmith {

struct ReplayOptions {
  std::filesystem::path table;
  std::string device = {};                 ///< picks one of several, or names the only one
  std::vector<std::string> families = {};  ///< if empty, all
  DataType dtype = DataType::f32;          ///< for rows that name none
};

class Replay : public Measurer {
 public:
  /// Throws an InputError for a faulty table, or a device or family that it lacks.
  explicit Replay(const ReplayOptions& options);

  /// All that the table has.
  [[nodiscard]] std::vector<Shape> shapes() const;
  [[nodiscard]] bool has(const Problem& problem) const { return shape_at_.contains(problem); }
  /// Sentences about the parts of the table that are not used.
  [[nodiscard]] const std::vector<std::string>& left_out() const { return left_out_; }

  const Device& device() override { return tables_.begin()->second.device; }
  [[nodiscard]] const std::vector<Family>& families() const override { return families_; }
  TimingMethod method_for(const TimingMethod& /*wanted*/) override { return tables_.begin()->second.method; }
  std::size_t begin(TuningHistory& history) override;
  void prepare(const Trials& /*trials*/, const TuningHistory& /*history*/) override {}
  std::vector<Outcome> measure(const Trial& trial, TuningHistory& history) override;

 private:
  void keep_families(const std::vector<std::string>& names);
  [[nodiscard]] std::span<const Attempt> cell(std::size_t config, const Problem& problem) const;

  std::map<DataType, Timings> tables_;  ///< with attempts sorted by shape and configuration
  std::map<Problem, std::size_t> shape_at_;
  std::vector<Family> families_;
  std::vector<std::string> left_out_;
};

}  // namespace gemmsmith
