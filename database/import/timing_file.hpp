// A file of timings from elsewhere: CSV, or the JSON of CLBlast's tuners or of Kernel Tuner.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "database/import/imported_run.hpp"

namespace gemmsmith {

/// A device without any name is called after the file. Returns notes on what was not taken as it stands.
/// Throws an InputError that names the file, the place and the cause.
std::vector<std::string> read_timing_parts(const std::filesystem::path& path, const ImportOptions& options,
                                           const RunSink& sink);

struct TimingFile {
  std::vector<ImportedRun> runs;
  std::vector<std::string> notes;
};

/// The same with all parts in memory.
TimingFile read_timing_file(const std::filesystem::path& path, const ImportOptions& options);

}  // namespace gemmsmith
