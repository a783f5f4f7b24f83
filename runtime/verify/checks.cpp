#include "runtime/verify/checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "core/epilogue.hpp"

namespace gemmsmith {
namespace {

using Words = std::vector<std::uint32_t>;

std::uint32_t weighted_sum(const Words& values, const Words& weights) {
  return std::inner_product(values.begin(), values.end(), weights.begin(), std::uint32_t{0});
}

/// A batched matrix that repeats a pattern, as whole numbers modulo 2^32.
class WordMatrix {
 public:
  WordMatrix(const std::vector<float>& pattern, std::int32_t zero, std::int64_t rows, std::int64_t columns,
             bool transposed)
      : rows_(to_size(rows)), columns_(to_size(columns)), transposed_(transposed) {
    for (const float value : pattern) {
      pattern_.push_back(static_cast<std::uint32_t>(static_cast<std::int32_t>(value) - zero));
    }
  }

  [[nodiscard]] Words times(std::size_t batch, const Words& vector) const {
    Words product(rows_);
    Words line(transposed_ ? rows_ : columns_);
    for (std::size_t stored = 0; stored < (transposed_ ? columns_ : rows_); ++stored) {
      read(batch * rows_ * columns_ + stored * line.size(), line);
      if (transposed_) {
        for (std::size_t row = 0; row < rows_; ++row) product[row] += line[row] * vector[stored];
      } else {
        product[stored] = weighted_sum(line, vector);
      }
    }
    return product;
  }

  [[nodiscard]] Words row(std::size_t batch, std::size_t index) const {
    Words values(columns_);
    for (std::size_t column = 0; column < columns_; ++column) {
      const std::size_t at = transposed_ ? column * rows_ + index : index * columns_ + column;
      values[column] = pattern_[(batch * rows_ * columns_ + at) % pattern_.size()];
    }
    return values;
  }

 private:
  void read(std::size_t first, Words& line) const {
    for (std::size_t done = 0; done < line.size();) {
      const std::size_t at = (first + done) % pattern_.size();
      const std::size_t count = std::min(line.size() - done, pattern_.size() - at);
      std::copy_n(&pattern_[at], count, &line[done]);
      done += count;
    }
  }

  Words pattern_;
  std::size_t rows_, columns_;
  bool transposed_;
};

/// Weights in blocks fill their last block, and A has nothing to meet that padding.
std::int64_t padded_k(const Problem& problem) {
  return is_b_transposed(problem) ? stored_b(problem).columns : problem.k;
}

/// False if some value is not a whole number that a float holds exactly.
bool to_words(const std::vector<float>& values, Words& words) {
  int inexact = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto whole = static_cast<std::int32_t>(std::abs(values[i]) <= 0x1p24F ? values[i] : 0.0F);
    inexact |= static_cast<int>(static_cast<float>(whole) != values[i]);
    words[i] = static_cast<std::uint32_t>(whole);
  }
  return inexact == 0;
}

std::int32_t int32_at(std::span<const std::byte> bytes, std::size_t index) {
  std::int32_t value = 0;
  std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
  return value;
}

/// For the rounding of sums of up to about 20 in single precision, and for an activation's approximation. The two
/// forms of GELU are fifty times as far apart.
constexpr float kEpilogueError = 1e-5F;

/// `row` counts through all batches.
std::string mismatch(const Problem& problem, std::size_t row, std::size_t column, double found, double expected) {
  const std::string batch = problem.b > 1 ? fmt::format("batch {}, ", row / to_size(problem.m)) : "";
  return fmt::format("{}row {}, column {} is {}, not {}", batch, row % to_size(problem.m), column, found, expected);
}

}  // namespace

ProductCheck::ProductCheck(Inputs inputs) : inputs_(std::move(inputs)), weights_(to_size(inputs_.problem.n)) {
  const Problem& problem = inputs_.problem;
  std::mt19937 random(3);
  for (std::uint32_t& weight : weights_) weight = static_cast<std::uint32_t>(random()) | 1U;
  const std::uint32_t bias = weighted_sum({inputs_.bias.begin(), inputs_.bias.end()}, weights_);
  const WordMatrix a(inputs_.a.values, inputs_.a_zero, problem.m, problem.k, problem.trans_a);
  const WordMatrix b(inputs_.b.values, inputs_.b_zero, padded_k(problem), problem.n, is_b_transposed(problem));
  for (std::size_t batch = 0; batch < to_size(problem.b); ++batch) {
    for (const std::uint32_t total : a.times(batch, b.times(batch, weights_))) row_totals_.push_back(total + bias);
  }
}

Fault ProductCheck::check(std::span<const std::byte> c) const {
  const Format& format = info(inputs_.problem.dtype).plain_c();
  const std::size_t row_bytes = c.size() / row_totals_.size();
  std::vector<float> values(weights_.size());
  Words words(weights_.size());
  for (std::size_t row = 0; row < row_totals_.size(); ++row) {
    const auto bytes = c.subspan(row * row_bytes, row_bytes);
    bool is_whole = true;
    if (format.encoding == Encoding::int32) {
      std::memcpy(words.data(), bytes.data(), row_bytes);
    } else {
      decode(bytes, format, values);
      is_whole = to_words(values, words);
    }
    if (!is_whole || weighted_sum(words, weights_) != row_totals_[row]) return locate_fault(row, bytes);
  }
  return std::nullopt;
}

std::string ProductCheck::locate_fault(std::size_t row, std::span<const std::byte> bytes) const {
  const Problem& problem = inputs_.problem;
  const Format& format = info(problem.dtype).plain_c();
  const std::vector<float> values = decode(bytes, format);
  const auto index = static_cast<std::int64_t>(row);
  for (std::size_t column = 0; column < weights_.size(); ++column) {
    const double found = format.encoding == Encoding::int32 ? int32_at(bytes, column) : double{values[column]};
    const double expected = inputs_.dot(index / problem.m, index % problem.m, static_cast<std::int64_t>(column)).value;
    if (found != expected) return mismatch(problem, row, column, found, expected);
  }
  throw std::logic_error("the two host references disagree");
}

EpilogueCheck::EpilogueCheck(const Inputs& inputs, std::span<const std::byte> product)
    : problem_(inputs.problem),
      rows_(to_size(problem_.m * problem_.b)),
      expected_(decode(product, info(problem_.dtype).plain_c())) {
  std::iota(rows_.begin(), rows_.end(), 0);
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    expected_[i] = static_cast<float>(inputs.finished(expected_[i], static_cast<std::int64_t>(i)).value);
  }
}

EpilogueCheck::EpilogueCheck(const Inputs& inputs) : problem_(inputs.problem) {
  constexpr double kMostFlops = 1 << 25;
  const WordMatrix a(inputs.a.values, inputs.a_zero, problem_.m, problem_.k, problem_.trans_a);
  const WordMatrix columns(inputs.b.values, inputs.b_zero, problem_.n, padded_k(problem_), !is_b_transposed(problem_));
  // An odd step meets every place in a tile.
  const std::int64_t step = static_cast<std::int64_t>(problem_.flops() / kMostFlops) | 1;
  for (std::int64_t row = problem_.m * problem_.b - 1; row >= 0; row -= step) {
    const std::size_t batch = to_size(row / problem_.m);
    Words lhs = a.row(batch, to_size(row % problem_.m));
    lhs.resize(to_size(padded_k(problem_)));
    rows_.push_back(to_size(row));
    for (std::int64_t index = row * problem_.n; const std::uint32_t sum : columns.times(batch, lhs)) {
      expected_.push_back(static_cast<float>(inputs.finished(static_cast<std::int32_t>(sum), index++).value));
    }
  }
}

Fault EpilogueCheck::check(std::span<const std::byte> c) const {
  const Format& format = epilogue_format(problem_.dtype);
  const auto rounding = static_cast<float>(2 * format.rounding);
  const auto least = kEpilogueError + static_cast<float>(format.smallest_normal);
  const std::size_t n = to_size(problem_.n);
  const auto row_bytes = to_size(format.bytes_for(problem_.n));
  std::vector<float> found(n);
  for (std::size_t place = 0; place < rows_.size(); ++place) {
    const std::size_t row = rows_[place];
    decode(c.subspan(row * row_bytes, row_bytes), format, found);
    const auto expected = std::span(expected_).subspan(place * n, n);
    const auto is_right = [&](std::size_t i) {
      return std::abs(found[i] - expected[i]) <= rounding * std::abs(expected[i]) + least;
    };
    std::size_t right = 0;  // counted first, which the compiler can vectorise
    for (std::size_t column = 0; column < n; ++column) right += is_right(column) ? 1 : 0;
    for (std::size_t column = 0; right < n; ++column) {
      if (!is_right(column)) {
        return "with the epilogue, " + mismatch(problem_, row, column, found[column], expected[column]);
      }
    }
  }
  return std::nullopt;
}

PrecisionCheck::PrecisionCheck(const Inputs& inputs) : problem_(inputs.problem) {
  constexpr std::int64_t kColumns = 32;
  const DataTypeInfo& type = info(problem_.dtype);
  // Rounding errors add up like a random walk; 16 is some forty standard deviations of it. A weight from a block may
  // also be rounded to A's type, twice in a super-block, and 6 is ten of that.
  const double relative_error = 16 * type.accumulator.rounding * std::sqrt(static_cast<double>(problem_.k)) +
                                (type.b.is_in_blocks() ? 6 * type.a.rounding : 0);
  for (std::int64_t column = 0; column < std::min(kColumns, problem_.n); ++column) {
    const Inputs::Dot product = inputs.dot(problem_.b - 1, problem_.m - 1, column);
    const Inputs::Dot result = inputs.finished(product.value, (problem_.b * problem_.m - 1) * problem_.n + column);
    const double allowed = relative_error * product.magnitude * inputs.a_scale +
                           2 * type.c.rounding * result.magnitude + type.c.smallest_normal;
    expected_.push_back(result.value);
    // An epilogue in a launch of its own rounds a second time.
    allowed_.push_back(has_epilogue(problem_) ? 2 * allowed + kEpilogueError : allowed);
  }
}

Fault PrecisionCheck::check(std::span<const std::byte> last_row) const {
  const DataTypeInfo& type = info(problem_.dtype);
  const std::vector<float> found = decode(last_row, type.c);
  for (std::size_t column = 0; column < expected_.size(); ++column) {
    if (std::abs(found[column] - expected_[column]) <= allowed_[column]) continue;
    return fmt::format(
        "less precise than {}: {}", type.name,
        mismatch(problem_, to_size(problem_.m * problem_.b - 1), column, found[column], expected_[column]));
  }
  return std::nullopt;
}

Fault check_requantized(const Inputs& inputs, std::span<const std::byte> sums, std::span<const std::byte> c,
                        float slack) {
  const Problem& problem = inputs.problem;
  const std::size_t n = to_size(problem.n);
  std::vector<float> found(n);
  for (std::size_t row = 0; row < c.size() / n; ++row) {
    decode(c.subspan(row * n, n), info(problem.dtype).c, found);
    for (std::size_t column = 0; column < n; ++column) {
      const Requantization& scale = inputs.requantization[std::min(column, inputs.requantization.size() - 1)];
      const auto expected =
          static_cast<float>(scale.apply(int32_at(sums, row * n + column), inputs.c_zero, problem.dtype));
      if (std::abs(found[column] - expected) > slack) {
        return "requantized, " + mismatch(problem, row, column, found[column], expected);
      }
    }
  }
  return std::nullopt;
}

}  // namespace gemmsmith
