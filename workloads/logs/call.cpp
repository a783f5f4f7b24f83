#include "workloads/logs/call.hpp"

#include "support/error.hpp"
#include "workloads/table/fields.hpp"

namespace gemmsmith {

// A column-major matrix is its own transpose in rows, and C' = B' * A'.
Problem LoggedGemm::row_major() const {
  Problem p = c_in_rows ? Problem{.m = m, .n = n, .k = k, .b = b, .trans_a = !a_in_rows, .trans_b = !b_in_rows}
                        : Problem{.m = n, .n = m, .k = k, .b = b, .trans_a = b_in_rows, .trans_b = a_in_rows};
  // Batches are usually attention, which has no weights. Those that share their B are the rows of one layer.
  const bool has_one_rhs = b == 1 || (c_in_rows ? shares_b : shares_a);
  p.rhs_constant = has_one_rhs || has_weights_per_batch;
  if (has_one_rhs && !p.trans_a && p.m * p.b <= kMaxDimension) p.m *= std::exchange(p.b, 1);
  p.bias = bias;
  p.activation = activation;
  p.float_output = float_output;
  return p;
}

std::int64_t logged_size(std::string_view name, std::string_view text) {
  return located(name, [&] { return parse_whole(text, 0, kMaxDimension); });
}

bool is_transposed(std::string_view letter) {
  if (letter.size() != 1 || letter.find_first_of("NnTtCc") != 0) {
    throw InputError("a transpose is N, T or C, and not '{:.40}'", letter);
  }
  return letter != "N" && letter != "n";
}

}  // namespace gemmsmith
