// One line of a log of BLAS calls. docs/workloads.md shows the formats.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/problem.hpp"

namespace gemmsmith {

/// C[m,n] = A[m,k] * B[k,n], in whichever order the library has its matrices. The defaults are those of BLAS.
struct LoggedGemm {
  std::int64_t m = 1, n = 1, k = 1, b = 1;
  /// Whether it lies row by row, after any transpose. So in BLAS, this is the transpose of A or B.
  bool a_in_rows = false, b_in_rows = false, c_in_rows = false;
  bool shares_a = false, shares_b = false;  ///< among the batches
  bool has_weights_per_batch = false;       ///< as the groups of a convolution have
  bool bias = false;
  Activation activation = Activation::none;
  bool float_output = false;

  /// Without a data type.
  [[nodiscard]] Problem row_major() const;
};

struct LoggedCall {
  std::string routine;
  std::string type = {};               ///< of the operands, in the log's own words; empty if it has none
  std::vector<LoggedGemm> gemms = {};  ///< a grouped call has several, and other routines have none
  std::int64_t count = 1;
  bool is_mention = false;  ///< a result or a message, which names a call without being one
  bool may_be_cut = false;  ///< nothing in it marks its end
};

/// From 0, which is legal in BLAS. Throws an InputError that has the name.
std::int64_t logged_size(std::string_view name, std::string_view text);
/// From N, T or C.
bool is_transposed(std::string_view letter);

// Each gives nothing for a line that is not in its format, and throws an InputError for a GEMM that cannot be read.
std::optional<LoggedCall> parse_tunable_op(std::string_view line);
std::optional<LoggedCall> parse_bench_command(std::string_view line);
std::optional<LoggedCall> parse_rocm_profile(std::string_view line);
std::optional<LoggedCall> parse_cublaslt_trace(std::string_view line);
std::optional<LoggedCall> parse_onednn_verbose(std::string_view line);
std::optional<LoggedCall> parse_mkl_verbose(std::string_view line);

/// The tables that libraries' benchmarks print, where any line may be a new header.
class BenchmarkResults {
 public:
  std::optional<LoggedCall> parse(std::string_view line);

 private:
  std::vector<std::string> headings_;
  char delimiter_ = ',';
};

}  // namespace gemmsmith
