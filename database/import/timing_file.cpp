#include "database/import/timing_file.hpp"

#include <set>

#include "database/database.hpp"
#include "database/import/clblast_json.hpp"
#include "database/import/kernel_tuner.hpp"
#include "database/import/timing_csv.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

/// Gives the user's name to the one device or driver of a file.
struct Renaming {
  const char* flag;
  const std::string& name;
  std::set<std::string> own = {};

  void apply(std::string& text) {
    if (name.empty()) return;
    own.insert(std::exchange(text, name));
    if (own.size() > 1) throw InputError("{} would give one name to '{}'", flag, fmt::join(own, "' and '"));
  }
};

std::string whole_text(LineReader& lines) {
  constexpr std::size_t kLimitMib = 256;
  std::string text;
  while (const auto line = lines.next()) {
    if (text.append(*line).append("\n").size() > kLimitMib << 20) {
      throw InputError("is larger than the limit of {} MiB for JSON", kLimitMib);
    }
  }
  return text;
}

/// Returns whether the timings have one of the user's families.
bool attach_users_manifests(Timings& timings, const Catalog& catalog) {
  bool has_one = false;
  for (auto& [name, family] : timings.families) {
    if (!catalog.users_families().contains(name)) continue;
    has_one = true;
    if (family.revision == kImportedRevision) family.files = catalog.at(name).files;
  }
  return has_one;
}

}  // namespace

std::vector<std::string> read_timing_parts(const std::filesystem::path& path, const ImportOptions& options,
                                           const RunSink& sink) {
  constexpr std::size_t kLimitMib = 2048;
  Renaming device_name{"--device", options.device};
  Renaming driver_name{"--driver", options.driver};
  const std::set<std::string>& users = options.catalog->users_families();
  bool has_users_family = false;
  const auto name_and_pass = [&](std::vector<ImportedRun> runs) {
    for (ImportedRun& run : runs) {
      Device& device = run.timings.device;
      device_name.apply(device.name);
      driver_name.apply(device.driver);
      if (options.compute_units > 0) device.compute_units = options.compute_units;
      device.name = device.name.empty() ? path.stem().string() : without_versions(device.name);
      if (!options.device.empty()) device.reported_name.clear();
      has_users_family = attach_users_manifests(run.timings, *options.catalog) || has_users_family;
    }
    sink(std::move(runs));
  };
  std::vector<std::string> notes;
  located(path.string(), [&] {
    LineReader lines(path, kLimitMib);
    if (is_database_file(path)) throw InputError("is a database; `gemmsmith export` makes a table of it");
    refuse_archives(lines.head());
    if (trimmed(lines.head(), "\xEF\xBB\xBF \t\r\n").starts_with('{')) {
      const std::string text = whole_text(lines);
      name_and_pass(
          {is_kernel_tuner_cache(text) ? parse_kernel_tuner_cache(text, options, notes) : parse_clblast_json(text)});
    } else {
      notes = read_timing_csv(lines, options, name_and_pass);
    }
  });
  if (!users.empty() && !has_users_family) {
    notes.push_back(
        fmt::format("has no family called {}, so --family-dir gives it no rules", fmt::join(users, " or ")));
  }
  for (std::string& note : notes) note = fmt::format("{}: {}", path.string(), note);
  return notes;
}

TimingFile read_timing_file(const std::filesystem::path& path, const ImportOptions& options) {
  constexpr std::size_t kMostInMemory = 10'000'000;
  TimingFile file;
  std::size_t measurements = 0;
  file.notes = read_timing_parts(path, options, [&](std::vector<ImportedRun> runs) {
    for (ImportedRun& run : runs) measurements += file.runs.emplace_back(std::move(run)).timings.attempts.size();
    if (measurements > kMostInMemory) throw InputError("more than the limit of {} times in memory", kMostInMemory);
  });
  return file;
}

}  // namespace gemmsmith
