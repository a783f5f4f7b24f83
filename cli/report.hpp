// The part of `report` that `run` shares.
#pragma once

#include <filesystem>

#include "heuristics/selector/model.hpp"
#include "heuristics/timings/timings.hpp"

namespace gemmsmith::cli {

struct ReportFiles {
  std::filesystem::path database, model, out;
};

/// `model` and `all` are what the files hold.
void write_report(const Model& model, const std::vector<Timings>& all, const ReportFiles& files);

}  // namespace gemmsmith::cli
