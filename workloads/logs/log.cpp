#include "workloads/logs/log.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/epilogue.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/logs/call.hpp"
#include "workloads/table/shape_table.hpp"

namespace gemmsmith {
namespace {

/// The logs that we know and cannot read, each by a text that its lines have.
constexpr auto kUnreadableLogs = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"cuBLAS (v", "cuBLAS's own log; record cuBLASLt's instead, with CUBLASLT_LOG_LEVEL=2"},
    {"[cublasLt]", "a log of cuBLASLt without its calls; record it with CUBLASLT_LOG_LEVEL=2"},
    {"[HIPBLASLT]", "hipBLASLt's trace; record its commands instead, with HIPBLASLT_LOG_MASK=32"},
    {"rocblas_create_handle", "rocBLAS's trace; record its commands instead, with ROCBLAS_LAYER=2"},
    {"MIOpenDriver ", "MIOpen's log; record rocBLAS's instead, with ROCBLAS_LAYER=2"},
});

/// From `uniq -c`. Neither a rank of 0 nor a time of day is one.
std::int64_t leading_count(std::string_view line) {
  const std::string_view word = trimmed(line).substr(0, trimmed(line).find_first_of(" \t,;"));
  const bool is_count = !word.empty() && word.size() < 10 && word[0] != '0' && std::ranges::all_of(word, is_digit);
  return is_count ? logged_size("the count", word) : 1;
}

std::optional<LoggedCall> parse_call(std::string_view line) {
  line = line.substr(0, line.find(" #"));
  if (trimmed(line, " \t\"").starts_with('#')) return std::nullopt;
  for (const auto parse : {parse_tunable_op, parse_bench_command, parse_rocm_profile, parse_cublaslt_trace,
                           parse_onednn_verbose, parse_mkl_verbose}) {
    std::optional<LoggedCall> call = parse(line);
    if (!call) continue;
    const std::int64_t repeats = leading_count(line);
    call->count = std::min(call->count, kMaxCount / repeats) * repeats;
    return call;
  }
  return std::nullopt;
}

/// How often each name occurred.
class Tally {
 public:
  void add(const std::string& name, std::int64_t count) {
    constexpr std::size_t kMostNames = 20;
    std::int64_t& sum = counts_[counts_.size() < kMostNames || counts_.contains(name) ? name : "others"];
    sum = std::min(sum + count, kMaxCount);
  }

  [[nodiscard]] std::string text() const {
    std::vector<std::string> parts;
    for (const auto& [name, count] : counts_) parts.push_back(fmt::format("{:.40} ({})", name, count));
    return fmt::format("{}", fmt::join(parts, ", "));
  }

 private:
  std::map<std::string, std::int64_t> counts_;
};

class LogReader {
 public:
  explicit LogReader(const std::vector<DataType>& dtypes) : dtypes_(dtypes) {}

  void add_line(std::string_view line) {
    std::optional<LoggedCall> call = parse_call(line);
    if (!call) call = results_.parse(line);
    if (call) return add(*call);
    if (is_log()) return;
    for (const auto& [mark, description] : kUnreadableLogs) {
      if (unreadable_.empty() && line.find(mark) != std::string_view::npos) unreadable_ = description;
    }
  }

  [[nodiscard]] bool is_log() const { return has_call_ || !unreadable_.empty(); }

  [[nodiscard]] Workload workload() const {
    if (!has_call_) throw InputError("gemmsmith does not read {}", unreadable_);
    Workload workload{calls_.shapes()};
    std::set<Problem> called;
    for (const Shape& shape : workload.shapes) called.insert(bare(shape.problem));
    for (const Shape& shape : mentions_.shapes()) {
      if (!called.contains(bare(shape.problem))) workload.shapes.push_back({shape.problem, 1, shape.label});
    }
    const std::string routines = other_routines_.text();
    if (workload.shapes.empty()) {
      throw InputError("this log has no GEMM with its sizes{}{}", routines.empty() ? "" : ", but only ", routines);
    }
    if (!routines.empty()) {
      workload.notes.push_back("calls that are no GEMM, or lack its sizes, are left out: " + routines);
    }
    if (const std::string types = other_types_.text(); !types.empty()) {
      workload.notes.push_back(fmt::format("calls in types that gemmsmith lacks count as {}, which --dtype changes: {}",
                                           name_of(dtypes_.front()), types));
    }
    return workload;
  }

 private:
  /// A mention may leave out the type and the epilogue of its call.
  static Problem bare(Problem problem) {
    problem.dtype = DataType::f32;
    return without_epilogue(problem);
  }

  void add(const LoggedCall& call) {
    has_call_ = true;
    if (call.gemms.empty()) other_routines_.add(call.routine, call.count);
    for (const LoggedGemm& gemm : call.gemms) {
      if (std::min({gemm.m, gemm.n, gemm.k, gemm.b}) == 0) continue;  // legal in BLAS, and no work
      const std::optional<DataType> own = find_data_type(call.type);
      if (!own && !call.type.empty()) other_types_.add(call.type, call.count);
      Shape shape{gemm.row_major(), call.count, call.routine.substr(0, 100)};
      for (const DataType dtype : own ? std::vector{*own} : dtypes_) {
        shape.problem.dtype = dtype;
        (call.is_mention ? mentions_ : calls_).add(shape);
      }
    }
  }

  const std::vector<DataType>& dtypes_;
  BenchmarkResults results_;
  ShapeList calls_, mentions_;
  Tally other_routines_, other_types_;
  bool has_call_ = false;
  std::string_view unreadable_;
};

}  // namespace

bool has_call_before(std::size_t number, LineReader lines) try {
  for (auto line = lines.next(); line && lines.number() < number; line = lines.next()) {
    if (parse_call(*line)) return true;
  }
  return false;
} catch (const InputError&) {
  return true;
}

std::optional<Workload> read_log(LineReader& lines, const std::vector<DataType>& dtypes) {
  constexpr std::size_t kMostBeforeFirstCall = std::size_t{64} << 20;
  LogReader reader(dtypes);
  std::string command;
  std::size_t first_number = 1;
  while (const auto line = lines.next()) {
    if (!reader.is_log() && lines.bytes_read() > kMostBeforeFirstCall) break;
    if (command.empty()) first_number = lines.number();
    command += *line;
    // A backslash at the end of a line continues it, as in a shell.
    if (line->ends_with('\\') && command.size() < LineReader::kLongestMib << 20) {
      command.back() = ' ';
      continue;
    }
    try {
      reader.add_line(command);
    } catch (const InputError& error) {
      throw InputError("line {}: {}", first_number, error.what());
    }
    command.clear();
  }
  if (has_call_before(2, LineReader::of_text(command))) {
    throw InputError("line {}: the command never ends", first_number);
  }
  return reader.is_log() ? std::optional(reader.workload()) : std::nullopt;
}

}  // namespace gemmsmith
