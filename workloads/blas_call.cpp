#include "workloads/blas_call.hpp"

#include <algorithm>
#include <span>

#include "database/shape_table.hpp"
#include "support/error.hpp"

namespace gemmsmith {
namespace {

using Tokens = std::span<const std::string_view>;

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (end > start) words.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return words;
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

bool is_tunable_op(std::string_view word) { return word.find("TunableOp_") != std::string_view::npos; }

bool starts_call(std::string_view word) {
  return is_tunable_op(word) || word.ends_with("rocblas-bench") || word.ends_with("hipblaslt-bench");
}

/// Neither a rank of 0 nor a time of day is one.
bool is_count(std::string_view word) {
  return word.size() < 10 && word[0] != '0' && word.find_first_not_of("0123456789") == std::string_view::npos;
}

/// From "GemmTunableOp_Half_TN" and "tn_2048_1_512_ld_512_512_2048".
BlasCall tunable_op(Tokens words) {
  const std::vector<std::string_view> name = split(words[0], "_");
  const std::vector<std::string_view> sizes = split(words.size() > 1 ? words[1] : "", "_");
  const bool is_batched = name[0].find("Batched") != std::string_view::npos;
  if (name.size() < 3 || sizes.size() < (is_batched ? 6 : 4) || sizes[0].size() != 2 ||
      (is_batched && sizes[4] != "B")) {
    throw InputError("expected a call such as GemmTunableOp_Half_TN,tn_2048_1_512, with _B_ and a number if batched");
  }
  return {std::string(name[0]),
          std::string(name[1]),
          {{.m = logged_size("m", sizes[1]),
            .n = logged_size("n", sizes[2]),
            .k = logged_size("k", sizes[3]),
            .b = is_batched ? logged_size("batch", sizes[5]) : 1,
            .trans_a = is_transposed(sizes[0].substr(0, 1)),
            .trans_b = is_transposed(sizes[0].substr(1))}}};
}

class BenchCommand {
 public:
  explicit BenchCommand(Tokens words) : words_(words) {}

  [[nodiscard]] BlasCall call() const {
    const bool is_lt = words_[0].ends_with("hipblaslt-bench");
    BlasCall call{std::string(value({"-f", "--function"}, 0, is_lt ? "matmul" : "gemv")),
                  std::string(value({"--a_type"}, 0, value({"-r", "--precision"}, 0, is_lt ? "f16_r" : "f32_r")))};
    const std::string_view stem = std::string_view(call.routine).substr(0, call.routine.find('_'));
    if (stem != "gemm" && stem != "matmul") return call;
    const std::size_t groups = std::max(
        {values({"-m", "--sizem"}).size(), values({"-n", "--sizen"}).size(), values({"-k", "--sizek"}).size()});
    for (std::size_t group = 0; group < std::max<std::size_t>(groups, 1); ++group) {
      call.gemms.push_back({.m = logged_size("-m", value({"-m", "--sizem"}, group)),
                            .n = logged_size("-n", value({"-n", "--sizen"}, group)),
                            .k = logged_size("-k", value({"-k", "--sizek"}, group)),
                            .b = logged_size("--batch_count", value({"--batch", "--batch_count"}, group, "1")),
                            .trans_a = is_transposed(value({"--transposeA", "--transA"}, group, "N")),
                            .trans_b = is_transposed(value({"--transposeB", "--transB"}, group, "N"))});
    }
    return call;
  }

 private:
  using Names = std::initializer_list<std::string_view>;

  [[nodiscard]] std::vector<std::string_view> values(Names names) const {
    std::vector<std::string_view> found;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (std::ranges::count(names, words_[i]) > 0) found.push_back(i + 1 < words_.size() ? words_[i + 1] : "");
    }
    return found;
  }

  /// A grouped call repeats only the options that differ.
  [[nodiscard]] std::string_view value(Names names, std::size_t group, std::string_view usual = "") const {
    const std::vector<std::string_view> found = values(names);
    return found.empty() ? usual : found[std::min(group, found.size() - 1)];
  }

  Tokens words_;
};

}  // namespace

std::optional<BlasCall> parse_blas_call(std::string_view line) {
  constexpr std::size_t kMostWords = 10'000;
  const std::vector<std::string_view> words = split(line.substr(0, line.find(" #")), " \t\r,;=\"'");
  const auto start = std::ranges::find_if(words, starts_call);
  if (start == words.end() || words[0].starts_with('#')) return std::nullopt;
  const Tokens rest(start, words.end());
  if (!is_tunable_op(*start) && (rest.size() < 2 || !rest[1].starts_with('-'))) return std::nullopt;  // prose
  if (rest.size() > kMostWords) throw InputError("more than the limit of {} words", kMostWords);
  if (std::ranges::any_of(rest.subspan(1), starts_call)) {
    throw InputError("has two calls, as when processes share a log; give each a file of its own");
  }

  BlasCall call = is_tunable_op(*start) ? tunable_op(rest) : BenchCommand(rest).call();
  if (is_count(words[0])) call.count = logged_size("the count", words[0]);
  return call;
}

}  // namespace gemmsmith
