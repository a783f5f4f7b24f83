#include "workloads/domain.hpp"

#include "support/error.hpp"
#include "tests/helpers/catch.hpp"

namespace gemmsmith::testing {
namespace {

std::vector<Problem> drawn_from(const std::string& text, std::size_t count, std::int64_t compute_units = 2,
                                std::uint64_t seed = 1) {
  Device device;
  device.compute_units = compute_units;
  Random random(seed);
  return Domain(text).draw(count, DataType::f16, device, random);
}

template <typename Predicate>
double share_with(const std::vector<Problem>& problems, Predicate holds) {
  return static_cast<double>(std::ranges::count_if(problems, holds)) / static_cast<double>(problems.size());
}

}  // namespace

TEST_CASE("a small domain gives each of its problems once") {
  const std::vector<Problem> drawn = drawn_from("m=1..3,9 n=10..130:64 k=7 trans_b=0,1 rhs_constant=no", 100);
  std::set<Problem> expected;
  for (const std::int64_t m : {1, 2, 3, 9}) {
    for (const std::int64_t n : {64, 128}) {
      for (const bool trans_b : {false, true}) expected.insert({m, n, 7, 1, DataType::f16, false, trans_b, false});
    }
  }
  CHECK(drawn.size() == expected.size());
  CHECK(std::set(drawn.begin(), drawn.end()) == expected);
}

TEST_CASE("each doubling of a size is as likely as any other, and a seed gives the same shapes") {
  const std::string domain = "m=1..1023 n=1000..2147483647 k=1..2147483647";
  const std::vector<Problem> drawn = drawn_from(domain, 4000);
  CHECK(share_with(drawn, [](const Problem& p) { return p.m == 1; }) == Approx(0.1).margin(0.02));
  CHECK(share_with(drawn, [](const Problem& p) { return p.m >= 512; }) == Approx(0.1).margin(0.02));
  CHECK(drawn == drawn_from(domain, 4000));
  CHECK(drawn != drawn_from(domain, 4000, 2, 2));
}

TEST_CASE("any has few rows, batches, odd sizes, transposes and a B that changes, up to a size that suits the device") {
  const std::int64_t units = GENERATE(1, 2, 132);
  const std::vector<Problem> drawn = drawn_from("any", 1000, units);
  REQUIRE(drawn.size() == 1000);
  CHECK(share_with(drawn, [](const Problem& p) { return p.m > 1 && p.m < 16; }) > 0.1);
  CHECK(share_with(drawn, [](const Problem& p) { return p.b > 1; }) > 0.05);
  CHECK(share_with(drawn, [](const Problem& p) { return p.k % 2 == 1; }) > 0.03);
  CHECK(share_with(drawn, [](const Problem& p) { return p.trans_a && p.trans_b; }) > 0.03);
  CHECK(share_with(drawn, [](const Problem& p) { return p.rhs_constant; }) == Approx(0.65).margin(0.1));
  const double flops_for_unit = std::ranges::max(drawn, {}, &Problem::flops).flops() / static_cast<double>(units);
  CHECK((flops_for_unit > 3e8 && flops_for_unit < 5e8));
}

TEST_CASE("a domain may have several parts, and a size may repeat another") {
  std::vector<Problem> drawn = drawn_from("m=2..3 n=m k=8; m=1 n=64 k=n", 10);
  for (Problem& problem : drawn) problem.dtype = DataType::f32;
  CHECK(std::set(drawn.begin(), drawn.end()) == std::set<Problem>{{2, 2, 8}, {3, 3, 8}, {1, 64, 64}});
}

TEST_CASE("a domain may have blanks anywhere, and a bad one gets an error that names the field") {
  CHECK(Domain(" M = 1 .. 8\tn=64, 128 k=8..64 : 8\n").text() == "M=1..8 n=64,128 k=8..64:8");
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"", "it lacks m"},
      {"m=1 n=2", "it lacks k"},
      {"all", "'all': a domain is `any`, or"},
      {"any m=1", "'any': a domain is"},
      {"m=1 n=1 k=1 rows=2", "'rows=2': a domain is"},
      {"m=1 n=1 k=1 m=2", "'m=2': m is given twice"},
      {"n=1 k=1 m=", "'m=': it has no value"},
      {"m=9..2 n=1 k=1", "'m=9..2': it ends before it begins"},
      {"m=1 n=65..127:64 k=1", "'n=65..127:64': it has no multiple of 64"},
      {"m=1 n=1 k=1..8:0", "'k=1..8:0'"},
      {"m=1..4,096 n=1 k=1", "not thousands"},
      {"m=n n=1 k=1", "'m=n': n must be given its values first"},
      {"m=1 n=1 k=1; m=2", "it lacks n"},
      {"m=1 n=1 k=1 trans_a=2", "'trans_a=2': a flag takes"},
  }));
  CHECK_THROWS_WITH(Domain(text), mentions(cause));
}

}  // namespace gemmsmith::testing
