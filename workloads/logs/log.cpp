#include "workloads/logs/log.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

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

/// A number at the start of a line may also be a date or a process. `uniq -c` pads its count with spaces. Without
/// those, it counts only straight before a call without addresses and times, since no other repeats exactly.
std::int64_t leading_count(std::string_view line) {
  const std::vector<std::string_view> words = split(line.substr(0, 4096), " \t,;");
  if (words.size() < 2 || words[0].size() > 9 || words[0][0] == '0' || !std::ranges::all_of(words[0], is_digit)) {
    return 1;
  }
  const std::string next = lower_case(std::string(words[1]));
  const bool is_count =
      line.starts_with(' ') || next.find("-bench") != std::string::npos || next.find("tunableop_") != std::string::npos;
  return is_count ? logged_size("the count", words[0]) : 1;
}

/// Processes that share a log may write into each other's lines, so a call starts at any of these.
std::vector<std::string_view> pieces_of(std::string_view line) {
  std::set<std::size_t> starts{0, line.size()};
  for (const std::string_view mark : {"MKL_VERBOSE ", "onednn_verbose,", "[Trace][cublasLt", "- {"}) {
    for (std::size_t at = line.find(mark); at != std::string_view::npos; at = line.find(mark, at + 1)) {
      starts.insert(at);
    }
  }
  std::vector<std::string_view> pieces;
  for (auto start = starts.begin(); *start < line.size(); ++start) {
    pieces.push_back(line.substr(*start, *std::next(start) - *start));
  }
  return pieces;
}

std::vector<LoggedCall> parse_calls(std::string_view line) {
  std::vector<LoggedCall> calls;
  const std::string_view text = trimmed(line, " \t\"");
  if (text.starts_with('#') && (text.size() == 1 || !is_digit(text[1]))) return calls;
  for (const std::string_view piece : pieces_of(line)) {
    for (const auto parse : {parse_tunable_op, parse_bench_command, parse_rocm_profile, parse_cublaslt_trace,
                             parse_onednn_verbose, parse_mkl_verbose}) {
      std::optional<LoggedCall> call = parse(piece);
      if (!call) continue;
      const std::int64_t repeats = leading_count(line);
      call->count = std::min(call->count, kMaxCount / repeats) * repeats;
      calls.push_back(std::move(*call));
      break;
    }
  }
  return calls;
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
    const std::vector<LoggedCall> calls = parse_calls(line);
    for (const LoggedCall& call : calls) add(call);
    if (const auto result = calls.empty() ? results_.parse(line) : std::nullopt) add(*result);
    if (is_log()) return;
    for (const auto& [mark, description] : kUnreadableLogs) {
      if (unreadable_.empty() && line.find(mark) != std::string_view::npos) unreadable_ = description;
    }
  }

  /// A program that is stopped leaves its last line unfinished, without a line break.
  void add_unfinished_line(std::string_view line, std::size_t number) try {
    const bool may_be_cut = has_call_ && std::ranges::any_of(parse_calls(line), &LoggedCall::may_be_cut);
    add_line(line);
    if (may_be_cut) {
      about_last_line_ =
          fmt::format("line {} has no line break, so its call may be cut short; it is taken as it stands", number);
    }
  } catch (const InputError& error) {
    if (!has_call_) throw;
    about_last_line_ = fmt::format("line {} is cut short, and is left out: {}", number, error.what());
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
    if (!about_last_line_.empty()) workload.notes.push_back(about_last_line_);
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
  std::string about_last_line_;
};

}  // namespace

bool has_call_before(std::size_t number, LineReader lines) try {
  for (auto line = lines.next(); line && lines.number() < number; line = lines.next()) {
    if (!parse_calls(*line).empty()) return true;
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
      lines.has_line_break() ? reader.add_line(command) : reader.add_unfinished_line(command, first_number);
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
