// PyTorch's TunableOp: "GemmTunableOp_Half_TN" and then "tn_2048_1_512_ld_512_512_2048".

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/logs/call.hpp"

namespace gemmsmith {

std::optional<LoggedCall> parse_tunable_op(std::string_view line) {
  constexpr std::string_view kMark = "tunableop_";
  const std::string lower = lower_case(std::string(line));
  if (lower.find(kMark) == std::string::npos) return std::nullopt;
  const std::vector<std::string_view> words = split(lower, " \t,;=\"'()");
  const auto as_written = [&](std::string_view part) {
    return std::string(line.substr(to_size(part.data() - lower.data()), part.size()));
  };
  const auto is_operation = [&](std::string_view word) {
    return word.find(kMark) != std::string_view::npos && word.find("gemm") != std::string_view::npos;
  };
  const auto operation = std::ranges::find_if(words, is_operation);
  if (operation == words.end()) return std::nullopt;  // such as the name of one of its variables
  if (std::any_of(operation + 1, words.end(), is_operation)) {
    throw InputError("has two calls, as when processes share a log; give each a file of its own");
  }
  const std::vector<std::string_view> name = split(*operation, "_");
  const std::vector<std::string_view> sizes = split(operation + 1 != words.end() ? operation[1] : "", "_");
  const bool is_batched = name[0].find("batched") != std::string_view::npos;
  if (name.size() < 3 || sizes.size() < (is_batched ? 6 : 4) || sizes[0].size() != 2 ||
      (is_batched && sizes[4] != "b")) {
    throw InputError("expected a call such as GemmTunableOp_Half_TN,tn_2048_1_512, with _B_ and a number if batched");
  }
  // Its verbose log has a line for each candidate and each look into its table.
  const bool is_message = lower.find("resultentry") != std::string_view::npos ||
                          lower.find(std::string(*operation) + '(') != std::string_view::npos;
  const auto bias = std::ranges::find(sizes, "bias");  // a scaled GEMM gives its type
  return LoggedCall{.routine = as_written(name[0]),
                    .type = as_written(name[1]),
                    .gemms = {{.m = logged_size("m", sizes[1]),
                               .n = logged_size("n", sizes[2]),
                               .k = logged_size("k", sizes[3]),
                               .b = is_batched ? logged_size("batch", sizes[5]) : 1,
                               .a_in_rows = is_transposed(sizes[0].substr(0, 1)),
                               .b_in_rows = is_transposed(sizes[0].substr(1)),
                               .bias = name[0].find("andbias") != std::string_view::npos ||
                                       (sizes.end() - bias > 1 && bias[1] != "none")}},
                    .is_mention = is_message,
                    .may_be_cut = sizes.size() == (is_batched ? 6 : 4) && operation + 2 == words.end()};
}

}  // namespace gemmsmith
