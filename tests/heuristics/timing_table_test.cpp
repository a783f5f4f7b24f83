#include "heuristics/timings/table.hpp"
#include "support/random.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/made_up_device.hpp"
#include "tests/helpers/synthetic.hpp"

namespace gemmsmith::testing {
namespace {

/// Configurations and shapes, without attempts.
Timings unmeasured(int configs, std::size_t shapes) {
  Timings timings = timings_from(numbered_family(configs), random_shapes(shapes, 1),
                                 [](const Config& /*config*/, const Problem& /*problem*/) { return 1.0; });
  timings.attempts.clear();
  return timings;
}

}  // namespace

TEST_CASE("a table that grows is at each step the one that its timings would give") {
  Random random(GENERATE(range(1U, 6U)));
  TimingTable grown(unmeasured(12, 3));
  for (std::size_t step = 1; step <= 120; ++step) {
    const std::size_t shape = random() % 3;
    const std::size_t first = random() % 11;
    const double time_us = (step > 60 ? 200 : 100) + 50 * uniform(random);  // the device slows down halfway
    const auto status = random() % 12 == 0 ? static_cast<Status>(random() % 7) : Status::ok;
    if (random() % 4 == 0) {
      grown.add_attempt(attempt_from({Status::ok, "", {time_us}}, shape, first, step));
      grown.add_attempt(attempt_from({Status::ok, "", {1.1 * time_us}}, shape, first + 1, step));
    } else {
      grown.add_attempt(attempt_from({status, "", std::vector(status == Status::ok ? 1 : 0, time_us)}, shape, first));
    }
    const TimingTable whole(grown.timings());
    for (std::size_t each = 0; each < 3; ++each) REQUIRE(grown.ranking(each) == whole.ranking(each));
  }
}

TEST_CASE("a fault rules a configuration out everywhere, and a timeout only if it never finished") {
  TimingTable table(unmeasured(5, 2));
  const std::array failures{Status::wrong_result, Status::timeout, Status::launch_failed, Status::unsupported};
  for (std::size_t config = 0; config < failures.size(); ++config) {
    table.add_attempt({0, config, Status::ok, 10 + static_cast<double>(config)});
    table.add_attempt({1, config, failures.at(config), 0});
  }
  table.add_attempt({1, 4, Status::timeout, 0});
  CHECK(table.ranking(0) == Ranking{{11, 1}, {12, 2}, {13, 3}});
  CHECK((table.fault_of(0) == Status::wrong_result && table.fault_of(4) == Status::timeout));
  CHECK((table.has_failed(2) && !table.has_failed(3) && table.cell(3, 1).is_unsupported));
  CHECK(table.cell(table.config(4).text, table.problem(0)).state == Cell::State::failed);
}

}  // namespace gemmsmith::testing
