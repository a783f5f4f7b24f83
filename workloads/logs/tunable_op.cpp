// PyTorch's TunableOp: "GemmTunableOp_Half_TN" and then "tn_2048_1_512_ld_512_512_2048".

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/logs/call.hpp"

namespace gemmsmith {

std::optional<LoggedCall> parse_tunable_op(std::string_view line) {
  constexpr std::string_view kMark = "TunableOp_";
  if (line.find(kMark) == std::string_view::npos) return std::nullopt;
  const std::vector<std::string_view> words = split(line, " \t,;=\"'()");
  const auto is_operation = [&](std::string_view word) { return word.find(kMark) != std::string_view::npos; };
  const auto operation = std::ranges::find_if(words, is_operation);
  if (std::any_of(operation + 1, words.end(), is_operation)) {
    throw InputError("has two calls, as when processes share a log; give each a file of its own");
  }
  const std::vector<std::string_view> name = split(*operation, "_");
  const std::vector<std::string_view> sizes = split(operation + 1 != words.end() ? operation[1] : "", "_");
  const bool is_batched = name[0].find("Batched") != std::string_view::npos;
  if (name.size() < 3 || sizes.size() < (is_batched ? 6 : 4) || sizes[0].size() != 2 ||
      (is_batched && sizes[4] != "B")) {
    throw InputError("expected a call such as GemmTunableOp_Half_TN,tn_2048_1_512, with _B_ and a number if batched");
  }
  // Its verbose log has a line for each candidate and each look into its table.
  const bool is_message = line.find("ResultEntry") != std::string_view::npos ||
                          line.find(std::string(*operation) + '(') != std::string_view::npos;
  return LoggedCall{.routine = std::string(name[0]),
                    .type = std::string(name[1]),
                    .gemms = {{.m = logged_size("m", sizes[1]),
                               .n = logged_size("n", sizes[2]),
                               .k = logged_size("k", sizes[3]),
                               .b = is_batched ? logged_size("batch", sizes[5]) : 1,
                               .a_in_rows = is_transposed(sizes[0].substr(0, 1)),
                               .b_in_rows = is_transposed(sizes[0].substr(1)),
                               .bias = name[0].find("AndBias") != std::string_view::npos}},
                    .is_mention = is_message};
}

}  // namespace gemmsmith
