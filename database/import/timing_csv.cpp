#include "database/import/timing_csv.hpp"

#include <nlohmann/json.hpp>

#include "core/range.hpp"
#include "database/import/timing_columns.hpp"
#include "kernels/manifest.hpp"
#include "support/json_field.hpp"
#include "workloads/table/fields.hpp"
#include "workloads/workload.hpp"

namespace gemmsmith {
namespace {

/// Gives each shape and configuration of a run its index.
class RunBuilder {
 public:
  explicit RunBuilder(ImportedRun run) : run_(std::move(run)) {}

  ImportedRun& run() { return run_; }

  /// A shape is repeated for each of its measurements, so counts do not add up.
  std::size_t add(const Shape& shape) {
    std::int64_t& count = counts_.try_emplace(shape.problem, 0).first->second;
    if (counts_.size() > kMaxShapes) throw InputError("more than the limit of {} different shapes", kMaxShapes);
    std::vector<Shape>& shapes = run_.timings.shapes;
    const auto [entry, is_new] = shape_at_.emplace(shape.problem, shapes.size());
    if (is_new) shapes.push_back(shape);
    shapes[entry->second].count = count = std::max(count, shape.count);
    return entry->second;
  }

  std::size_t add(const Config& config, const std::string& revision) {
    Family& family = run_.timings.families[config.family];
    if (!family.name.empty() && family.revision != revision) throw InputError("one run has two revisions of a family");
    family.name = config.family;
    family.revision = revision;
    const auto [entry, is_new] = config_at_.try_emplace({config.family, config.text}, run_.timings.configs.size());
    if (is_new) run_.timings.configs.push_back(config);
    return entry->second;
  }

  [[nodiscard]] bool has_given_part() const { return has_given_part_; }

  /// What was added since the last part.
  ImportedRun take_part() {
    const Timings& timings = run_.timings;
    ImportedRun rest{{.device = timings.device, .dtype = timings.dtype, .method = timings.method},
                     run_.has_counts,
                     run_.key,
                     run_.started};
    rest.timings.families = timings.families;
    shape_at_.clear();
    config_at_.clear();
    has_given_part_ = true;
    return std::exchange(run_, std::move(rest));
  }

 private:
  ImportedRun run_;
  bool has_given_part_ = false;
  std::map<Problem, std::int64_t> counts_;  ///< of all parts
  std::map<Problem, std::size_t> shape_at_;
  std::map<std::pair<std::string, std::string>, std::size_t> config_at_;
};

/// As `export` writes them.
std::vector<Shape> parse_ranges(std::string_view text) try {
  std::vector<Shape> ranges;
  const Json list = parse_json(text);
  for (const JsonField& each : JsonField(list).items()) {
    ranges.push_back({each["longest"].json(), each["count"].integer(0, kMaxCount), each["label"].string(),
                      Lengths{parse_varying(each["varying"].string()), each["shortest"].integer(1, kMaxDimension)}});
    range_of(ranges.back()).check();
  }
  return ranges;
} catch (const Json::exception& error) {
  throw InputError("{}", json_problem(error));
}

class TimingReader {
 public:
  TimingReader(LineReader& lines, const ImportOptions& options)
      : lines_(lines), table_(lines), columns_(table_, *options.catalog), usual_dtype_(options.dtype) {}

  std::vector<std::string> read(const RunSink& sink) {
    constexpr std::size_t kPartSize = 50'000;
    constexpr std::size_t kMostMeasurements = 50'000'000;
    std::size_t given = 0;
    const bool has_more = table_.for_each_row([&](const CsvRow& row) {
      read_row(row);
      if (measurements_ > kMostMeasurements) throw InputError("more than the limit of {} times", kMostMeasurements);
      if (measurements_ < given + kPartSize) return;
      given = measurements_;
      sink(take_part(false));
    });
    if (has_more) {
      throw InputError("line {}: a table with other columns starts here; import it as a file of its own",
                       lines_.number() + 1);
    }
    if (measurements_ == 0) throw InputError("there are no times in it");
    std::vector<std::string> notes = columns_.finish();
    std::ranges::copy(table_.notes(), std::back_inserter(notes));
    if (about_epilogues_) notes.push_back(*about_epilogues_);
    sink(take_part(true));
    return notes;
  }

 private:
  /// An export describes each device and family once, in a row that may have been sorted anywhere. So the last part
  /// has every run again.
  std::vector<ImportedRun> take_part(bool is_last) {
    std::vector<ImportedRun> runs;
    for (RunBuilder& builder : builders_) {
      if (builder.run().timings.attempts.empty() && !(is_last && builder.has_given_part())) continue;
      Timings& timings = runs.emplace_back(builder.take_part()).timings;
      if (const auto found = descriptions_.find(identity_of(timings.device)); found != descriptions_.end()) {
        timings.device = found->second;
      }
      for (auto& [name, family] : timings.families) family.files = manifests_[{name, family.revision}];
    }
    return runs;
  }

  static std::string identity_of(const Device& device) {
    return fmt::format("{}\n{}\n{}\n{}", device.vendor, device.name, device.driver, device.compute_units);
  }

  void read_row(const CsvRow& row) {
    Shape shape = table_.shape_in(row);
    columns_.check(row);
    shape.problem.dtype = table_.dtype_in(row).value_or(usual_dtype_);
    if (auto note = fit_epilogues_to_types({&shape, 1})) about_epilogues_ = std::move(note);
    const std::string given = columns_.field(row, "revision");
    const std::string revision = given.empty() ? std::string(kImportedRevision) : given;
    RunBuilder& builder = builder_for(row, shape.problem.dtype, revision);
    const std::size_t index = builder.add(shape);
    const std::size_t before = builder.run().timings.attempts.size();
    columns_.is_wide() ? read_wide(row, index, revision, builder) : read_long(row, index, revision, builder);
    measurements_ += builder.run().timings.attempts.size() - before;
  }

  RunBuilder& builder_for(const CsvRow& row, DataType dtype, const std::string& revision) {
    const Device device = device_in(row);
    const std::string key = columns_.field(row, "run");
    const TimingMethod method = method_in(row);
    const auto [entry, is_new] =
        builder_at_.try_emplace({identity_of(device), dtype, method, key.empty() ? revision : key}, builders_.size());
    if (!is_new) return builders_[entry->second];
    if (builders_.size() == kMaxShapes) throw InputError("more than the limit of {} devices and runs", kMaxShapes);

    RunBuilder& builder = builders_.emplace_back(
        ImportedRun{{.device = device, .dtype = dtype, .method = method}, table_.has("count"), key});
    if (!columns_.field(row, "started").empty()) builder.run().started = whole_in(row, "started");
    return builder;
  }

  /// An empty cell was not measured.
  void read_wide(const CsvRow& row, std::size_t shape, const std::string& revision, RunBuilder& builder) {
    Timings& timings = builder.run().timings;
    if (timings.configs.empty()) {
      wide_positions_.clear();
      for (const auto& [position, config] : columns_.wide_configs()) {
        wide_positions_.emplace_back(position, builder.add(config, revision));
      }
    }
    for (const auto& [position, config] : wide_positions_) {
      if (const auto time = columns_.time_us_in(row, position)) {
        timings.attempts.push_back(attempt_of(shape, config, *time));
      }
    }
  }

  void read_long(const CsvRow& row, std::size_t shape, const std::string& revision, RunBuilder& builder) {
    const Config config = columns_.config_in(row);
    const double time_us = columns_.time_us_in(row, columns_.time_position()).value_or(0);
    Attempt attempt = attempt_of(shape, builder.add(config, revision), time_us);
    if (const std::string status = columns_.field(row, "status"); !status.empty() && heading_key(status) != "ok") {
      attempt.status = parse_status(status);
    }
    builder.run().timings.attempts.push_back(attempt);
    if (!builder.run().key.empty()) {
      builder.run().details.push_back(details_in(row, attempt.status));
      builder.run().sequence.push_back(columns_.field(row, "sequence").empty() ? 0 : whole_in(row, "sequence"));
    }
    if (const std::string checked = columns_.field(row, "checked"); !checked.empty()) {
      builder.run().timings.checked[config.text] |= located("checked", [&] { return parse_transposes(checked); });
    }
    if (const std::string ranges = columns_.field(row, "ranges"); !ranges.empty()) {
      located("ranges",
              [&] { std::ranges::copy(parse_ranges(ranges), std::back_inserter(builder.run().timings.ranges)); });
    }
    if (const std::string manifest = columns_.field(row, "manifest"); !manifest.empty()) {
      const auto without_code = [](const std::string&) { return std::string(); };
      manifests_[{config.family, revision}] =
          located("manifest", [&] { return read_manifest(manifest, without_code).files; });
    }
  }

  Device device_in(const CsvRow& row) {
    Device device = undescribed_device(without_versions(columns_.field(row, "device")));
    device.vendor = columns_.field(row, "vendor");
    device.driver = columns_.field(row, "driver");
    if (!columns_.field(row, "computeunits").empty()) device.compute_units = whole_in(row, "computeunits");
    if (const std::string text = columns_.field(row, "devicedescription"); !text.empty()) {
      Device described = located("device_description", [&] { return parse_device(parse_json(text)); });
      std::tie(described.vendor, described.name, described.driver, described.compute_units) =
          std::tie(device.vendor, device.name, device.driver, device.compute_units);
      descriptions_[identity_of(device)] = described;
    }
    return device;
  }

  [[nodiscard]] TimingMethod method_in(const CsvRow& row) const {
    const std::string clock = heading_key(columns_.field(row, "clock"));
    const std::string cache = heading_key(columns_.field(row, "cache"));
    return {clock.empty() ? kHostWarm.clock : parse_clock(clock), cache.empty() ? kHostWarm.cache : parse_cache(cache)};
  }

  /// Nothing unless the field holds a positive number.
  std::optional<double> positive_in(const CsvRow& row, const std::string& key) {
    const auto position = columns_.position_of(key);
    const std::optional<double> number = position ? columns_.number_in(row, *position) : std::nullopt;
    return is_time(number.value_or(0)) ? number : std::nullopt;
  }

  [[nodiscard]] MeasurementDetails details_in(const CsvRow& row, Status status) {
    Outcome outcome{status, columns_.field(row, "detail")};
    if (const std::string text = columns_.field(row, "samplesus"); !text.empty()) {
      located("samples_us", [&] {
        const Json samples = parse_json(text);
        for (const JsonField& sample : JsonField(samples).items()) outcome.samples_us.push_back(sample.number());
      });
    }
    outcome.rhs_pack_us = positive_in(row, "rhspackus");
    outcome.host_warm_us = positive_in(row, "hostwarmus");
    if (const std::string text = columns_.field(row, "privatebytes"); !text.empty()) {
      outcome.private_bytes =
          static_cast<std::int32_t>(located("private_bytes", [&] { return parse_whole(text, 0, INT32_MAX); }));
    }
    MeasurementDetails details{.outcome = outcome, .slowdown = positive_in(row, "slowdown")};
    if (!columns_.field(row, "sidebyside").empty()) details.side_by_side = whole_in(row, "sidebyside");
    return details;
  }

  [[nodiscard]] std::int64_t whole_in(const CsvRow& row, const std::string& key) const {
    return located(key, [&] { return parse_whole(columns_.field(row, key), 0, std::int64_t{1} << 53); });
  }

  const LineReader& lines_;
  ShapeTable table_;
  TimingColumns columns_;
  DataType usual_dtype_;
  std::size_t measurements_ = 0;
  std::optional<std::string> about_epilogues_;
  std::vector<RunBuilder> builders_;
  std::map<std::tuple<std::string, DataType, TimingMethod, std::string>, std::size_t> builder_at_;
  std::vector<std::pair<std::size_t, std::size_t>> wide_positions_;  ///< of each column, and of its configuration
  std::map<std::string, Device> descriptions_;
  std::map<std::pair<std::string, std::string>, FamilyFiles> manifests_;  ///< by name and revision
};

}  // namespace

std::vector<std::string> read_timing_csv(LineReader& lines, const ImportOptions& options, const RunSink& sink) {
  return TimingReader(lines, options).read(sink);
}

}  // namespace gemmsmith
