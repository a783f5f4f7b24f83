// The formats that name each argument: the commands, profiles and results of rocBLAS and hipBLASLt, which share their
// names, and the results of CUTLASS's profiler.

#include <algorithm>
#include <map>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/logs/call.hpp"
#include "workloads/table/fields.hpp"
#include "workloads/table/shape_table.hpp"

namespace gemmsmith {
namespace {

class Arguments {
 public:
  using Names = std::initializer_list<const char*>;

  void add(std::string_view name, std::string_view value) { values_[heading_key(name)].push_back(value); }

  [[nodiscard]] std::size_t count(Names names) const { return values(names).size(); }

  /// A grouped call repeats only the arguments that differ.
  [[nodiscard]] std::string_view value(Names names, std::string_view usual = "", std::size_t group = 0) const {
    const std::vector<std::string_view>& found = values(names);
    return found.empty() ? usual : found[std::min(group, found.size() - 1)];
  }

  [[nodiscard]] std::vector<LoggedGemm> gemms() const {
    const std::size_t groups =
        std::max({count({"m", "sizem"}), count({"n", "sizen"}), count({"k", "sizek"}), std::size_t{1}});
    const std::string_view activation = value({"activationtype"});
    std::vector<LoggedGemm> gemms;
    for (std::size_t group = 0; group < groups; ++group) {
      gemms.push_back({.m = logged_size("m", value({"m", "sizem"}, "", group)),
                       .n = logged_size("n", value({"n", "sizen"}, "", group)),
                       .k = logged_size("k", value({"k", "sizek"}, "", group)),
                       .b = logged_size("batch_count", value({"batch", "batchcount"}, "1", group)),
                       .a_in_rows = is_transposed(value({"transposea", "transa"}, "N", group)),
                       .b_in_rows = is_transposed(value({"transposeb", "transb"}, "N", group)),
                       .shares_a = value({"stridea"}, "", group) == "0",
                       .bias = as_flag(value({"biasvector"}, "0")).value_or(true),
                       .activation = activation == "relu"    ? Activation::relu
                                     : activation == "gelu"  ? Activation::gelu_tanh
                                     : activation == "swish" ? Activation::silu
                                                             : Activation::none});
    }
    return gemms;
  }

 private:
  [[nodiscard]] const std::vector<std::string_view>& values(Names names) const {
    static const std::vector<std::string_view> none;
    for (const char* name : names) {
      if (const auto found = values_.find(name); found != values_.end()) return found->second;
    }
    return none;
  }

  std::map<std::string, std::vector<std::string_view>> values_;
};

bool is_gemm_routine(std::string_view routine) {
  const std::string_view stem = routine.substr(0, routine.find('_'));
  return stem == "gemm" || stem == "matmul";
}

bool is_bench_program(std::string_view word) {
  return word.ends_with("rocblas-bench") || word.ends_with("hipblas-bench") || word.ends_with("hipblaslt-bench");
}

bool is_option(std::string_view word) { return word.size() > 1 && word[0] == '-' && !is_digit(word[1]); }

/// CUTLASS writes an operand as "f16:row".
void take_cutlass_operands(const Arguments& arguments, LoggedCall& call) {
  const auto is_in_rows = [&](const char* operand) { return arguments.value({operand}).ends_with(":row"); };
  call.type = arguments.value({"a"}).substr(0, arguments.value({"a"}).find(':'));
  for (LoggedGemm& gemm : call.gemms) {
    gemm.a_in_rows = is_in_rows("a");
    gemm.b_in_rows = is_in_rows("b");
    gemm.c_in_rows = is_in_rows("c");
  }
}

}  // namespace

std::optional<LoggedCall> parse_bench_command(std::string_view line) {
  constexpr std::size_t kMostWords = 10'000;
  // These are commands of a shell, which may have comments. Before the command, "#2" is rather part of a label.
  line = line.substr(0, std::min(line.find(" # "), line.find(" #", line.find("-bench"))));
  if (line.find("-bench") == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> words = split(line, " \t,;=\"'");
  const auto program = std::ranges::find_if(words, is_bench_program);
  if (words.end() - program < 2 || !program[1].starts_with('-')) return std::nullopt;  // prose
  if (words.size() > kMostWords) throw InputError("more than the limit of {} words", kMostWords);
  if (std::any_of(program + 1, words.end(), is_bench_program)) {
    throw InputError("has two calls, as when processes share a log; give each a file of its own");
  }
  Arguments arguments;
  for (auto word = program + 1; word != words.end(); ++word) {
    if (is_option(*word)) arguments.add(*word, word + 1 != words.end() && !is_option(word[1]) ? word[1] : "");
  }
  const bool is_lt = program->ends_with("hipblaslt-bench");
  LoggedCall call{std::string(arguments.value({"f", "function"}, is_lt ? "matmul" : "gemv")),
                  std::string(arguments.value({"atype", "r", "precision"}, is_lt ? "f16_r" : "f32_r"))};
  if (is_gemm_routine(call.routine)) call.gemms = arguments.gemms();
  call.may_be_cut = true;
  return call;
}

std::optional<LoggedCall> parse_rocm_profile(std::string_view line) {
  const std::size_t open = line.find("- {");
  if (open == std::string_view::npos) return std::nullopt;
  Arguments arguments;
  for (const std::string_view entry : split(line.substr(open + 3), ",}")) {
    const std::size_t colon = std::min(entry.find(':'), entry.size());
    arguments.add(trimmed(entry.substr(0, colon)), trimmed(entry.substr(colon), ": \t\"'"));
  }
  std::string_view routine = arguments.value({"rocblasfunction", "function"});
  if (routine.empty()) return std::nullopt;
  if (line.find('}', open) == std::string_view::npos) throw InputError("the entry ends before its }}");
  if (routine.starts_with("rocblas_")) routine.remove_prefix(8);
  const std::size_t type_letters = !routine.empty() && is_gemm_routine(routine.substr(1)) ? 1 : 0;  // as in sgemm
  LoggedCall call{std::string(routine), std::string(arguments.value({"atype"}, routine.substr(0, type_letters)))};
  call.count = located("call_count", [&] { return parse_whole(arguments.value({"callcount"}, "1"), 1, kMaxCount); });
  if (is_gemm_routine(routine.substr(type_letters))) call.gemms = arguments.gemms();
  return call;
}

std::optional<LoggedCall> BenchmarkResults::parse(std::string_view line) {
  if (const std::size_t end = line.find(']'); trimmed(line).starts_with('[') && end != std::string_view::npos) {
    line = trimmed(line.substr(end + 1), ": ");  // the number of a solution
  }
  if (const std::string lower = lower_case(std::string(line.substr(0, 4096)));
      lower.find("gflops") != std::string::npos) {
    for (const char delimiter : {',', ';', '\t'}) {
      std::vector<std::string> headings;
      for (const std::string_view heading : split(line, {&delimiter, 1})) {
        headings.emplace_back(trimmed(heading, " \""));
      }
      if (!benchmark_with_header(headings)) continue;
      headings_ = std::move(headings);
      delimiter_ = delimiter;
      return std::nullopt;
    }
  }
  if (headings_.empty() || 2 * to_size(std::ranges::count(line, delimiter_)) < headings_.size()) return std::nullopt;
  const std::vector<CsvRow> rows = read_csv(line, delimiter_);
  if (rows.empty()) return std::nullopt;
  Arguments arguments;
  for (std::size_t i = 0; i < headings_.size(); ++i) arguments.add(headings_[i], rows.front().field(i));
  LoggedCall call{.routine = std::string(arguments.value({"operationkind", "function"}, "benchmark")),
                  .type = std::string(arguments.value({"atype", "dtype"})),
                  .is_mention = true};
  if (std::ranges::none_of(std::array{"m", "n", "k"},
                           [&](const char* size) { return arguments.value({size}).empty(); })) {
    call.gemms = arguments.gemms();
  }
  if (arguments.count({"operationkind"}) > 0) take_cutlass_operands(arguments, call);
  return call;
}

}  // namespace gemmsmith
