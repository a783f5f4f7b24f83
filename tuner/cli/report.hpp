// The part of `report` that `run` shares.
#pragma once

#include <filesystem>

namespace gemmsmith::cli {

struct ReportFiles {
  std::filesystem::path database, model, out;
};

void write_report(const ReportFiles& files);

}  // namespace gemmsmith::cli
