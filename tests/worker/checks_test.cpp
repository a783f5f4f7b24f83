#include "runtime/verify/checks.hpp"

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "tests/helpers/catch.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

std::vector<float> full_product(const Inputs& inputs) {
  const Problem& p = inputs.problem;
  std::vector<float> c;
  for (std::int64_t i = 0; i < p.b * p.m * p.n; ++i) {
    c.push_back(static_cast<float>(inputs.dot(i / p.n / p.m, i / p.n % p.m, i % p.n).value));
  }
  return c;
}

Bytes as_output(const std::vector<float>& c, DataType dtype) { return encode(c, info(dtype).plain_c()); }

}  // namespace

TEST_CASE("a right product passes, and one wrong element is found and named") {
  const DataType dtype =
      GENERATE(DataType::f32, DataType::f16, DataType::f16_acc16, DataType::qasymm8, DataType::qsymm8_per_channel);
  const Problem problem{5, 7, GENERATE(16, 8192), 2, dtype, GENERATE(false, true), GENERATE(false, true)};
  const ProductCheck check(Inputs::exact(problem));
  const std::vector<float> right = full_product(check.inputs());
  CHECK_FALSE(check.check(as_output(right, dtype)).has_value());
  for (std::size_t i = 0; i < right.size(); i += 9) {
    std::vector<float> wrong = right;
    wrong[i] += 1;
    CHECK_THAT(check.check(as_output(wrong, dtype)).value_or("passed"),
               mentions(fmt::format("batch {}, row {}, column {} is", i / 35, i / 7 % 5, i % 7)));
  }
}

TEST_CASE("fractions, NaN and swapped columns do not pass") {
  const ProductCheck check(Inputs::exact({3, 40, 100}));
  std::vector<float> c = full_product(check.inputs());
  SECTION("a fraction") { c[50] += 0.25F; }
  SECTION("NaN") { c[50] = NAN; }
  SECTION("swapped") { std::swap(c[50], c[51]); }
  CHECK_THAT(check.check(encode(c, kFloat32)).value_or("passed"), mentions("row 1, column 10"));
}

TEST_CASE("rounding passes the precision check, and a cheaper arithmetic does not") {
  const DataType dtype = GENERATE(DataType::f32, DataType::f16);
  const Problem problem{1, 32, GENERATE(16, 8192), 1, dtype};
  const Inputs inputs = Inputs::realistic(problem);
  const std::vector<float> a = repeated(inputs.a.values, inputs.problem.m * inputs.problem.k * inputs.problem.b);
  const std::vector<float> b = repeated(inputs.b.values, inputs.problem.k * inputs.problem.n * inputs.problem.b);
  const auto eleven_bits = [](float value) { return decode(encode({&value, 1}, kFloat16), kFloat16)[0]; };
  std::vector<float> honest(32);
  std::vector<float> cheap(32);  // TF32's operands for f32, and half sums for f16
  for (std::size_t i = 0; i < b.size(); ++i) {
    honest[i % 32] += a[i / 32] * b[i];
    cheap[i % 32] += eleven_bits(a[i / 32]) * eleven_bits(b[i]);
    if (dtype == DataType::f16) cheap[i % 32] = eleven_bits(cheap[i % 32]);
  }
  const PrecisionCheck check(inputs);
  CHECK_FALSE(check.check(encode(honest, info(dtype).c)).has_value());
  CHECK_THAT(check.check(encode(cheap, info(dtype).c)).value_or("passed"), mentions("less precise"));
}

TEST_CASE("a clamp does not hide the rounding of a long sum from the precision check") {
  const Inputs inputs = Inputs::realistic({.n = 32, .k = 14336, .activation = Activation::clamp});
  std::vector<float> honest;
  for (std::int64_t column = 0; column < 32; ++column) {
    honest.push_back(static_cast<float>(inputs.finished(inputs.dot(0, 0, column).value, column).value));
  }
  const PrecisionCheck check(inputs);
  CHECK_FALSE(check.check(encode(honest, kFloat32)).has_value());
  CHECK(check.check(encode(decode(encode(honest, kFloat16), kFloat16), kFloat32)).has_value());
}

TEST_CASE("a requantized result that is off by one is found") {
  const Inputs inputs = Inputs::exact({4, 6, 50, 1, DataType::qsymm8_per_channel});
  const std::vector<float> sums = full_product(inputs);
  std::vector<float> c;
  for (std::size_t i = 0; i < sums.size(); ++i) {
    c.push_back(static_cast<float>(inputs.requantization.at(i % 6).apply(static_cast<std::int32_t>(sums[i]),
                                                                         inputs.c_zero, inputs.problem.dtype)));
  }
  const auto fault = [&] { return check_requantized(inputs, as_output(sums, inputs.problem.dtype), encode(c, kInt8)); };
  CHECK_FALSE(fault().has_value());
  c[13] += c[13] > 0 ? -1.0F : 1.0F;
  CHECK_THAT(fault().value_or("passed"), mentions("row 2, column 1"));
}

}  // namespace gemmsmith::testing
