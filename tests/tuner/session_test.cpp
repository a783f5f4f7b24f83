#include <sstream>

#include "support/progress.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/session/budget.hpp"
#include "tuner/transport/compile_pool.hpp"
#include "tuner/transport/device_choice.hpp"
#include "tuner/transport/worker_client.hpp"

namespace gemmsmith::testing {
namespace {

/// What comes of a measurement if the worker opens and loads well, and then does `misbehaviour`.
Outcome outcome_with_worker(const std::string& misbehaviour) {
  const std::string script = R"(read -r _; echo '{"device": {}}'; read -r _;
                                echo '{"outcomes": [{"status": "ok", "detail": "", "samples_us": []}]}'; read -r _; )";
  const WorkerSetup setup{{"sh", "-c", script + misbehaviour}, 0, {}, Seconds(1)};
  return WorkerClient(setup, {}).measure({make_config("toy", {})}, {}, {}).at(0);
}

}  // namespace

TEST_CASE("a greeting does not cut a long request short") {
  Process process({"sh", "-c", "echo Welcome; head -n 1 | wc -c; sleep 100"});
  CHECK(process.exchange(std::string(3'000'000, 'x') + '\n', Seconds(60), {}) == "Welcome");
  CHECK(process.exchange("", Seconds(60), {}) == "3000001");
}

TEST_CASE("a device is chosen by index, by name or by whole words") {
  const std::vector<Device> devices{
      {.name = "pthread-x", .type = "cpu"}, {.name = "Mali-G72 r0p0"}, {.name = "Mali-G725 r0p0"}};
  CHECK(choose_device(devices, "") == 1);
  CHECK(choose_device({devices[0]}, "") == 0);
  CHECK(choose_device(devices, "2") == 2);
  CHECK(choose_device(devices, "Mali-G725 r0p0") == 2);
  CHECK(choose_device(devices, "g72") == 1);
  CHECK(choose_device({devices[0], {.name = "GeForce RTX 4090"}}, "4090") == 1);
  CHECK_THROWS_WITH(choose_device(devices, "mali"), mentions("more than one device"));
  CHECK_THROWS_WITH(choose_device(devices, "G7"), mentions("unknown device 'G7'") && mentions("2  Mali-G725 r0p0"));
  CHECK_THROWS_WITH(choose_device(devices, "3"), mentions("there is no device 3"));
}

TEST_CASE("a worker that dies, hangs or talks nonsense becomes an outcome") {
  CHECK(outcome_with_worker(R"(echo '{"outcomes": [{"status": "ok", "detail": "", "samples_us": [2]}]}')").time_us() ==
        2);
  const Outcome died = outcome_with_worker("echo 'driver says no' >&2; kill -SEGV $$");
  CHECK(died.status == Status::crashed);
  CHECK_THAT(died.detail, mentions("signal 11") && mentions("driver says no"));
  CHECK(outcome_with_worker("sleep 100").status == Status::timeout);
  CHECK(outcome_with_worker("echo garbage").status == Status::crashed);
  CHECK(outcome_with_worker(R"(echo '{"outcomes": [{"status": "ok", "detail": "", "samples_us": [0]}]}')").status ==
        Status::crashed);
}

TEST_CASE("numbers in a message must be whole and in range") {
  for (const std::string number : {"-1", "1e300", "0.5", "9223372036854775807"}) {
    CHECK_THROWS_WITH(parse_reply(R"({"device": {"local_memory": )" + number + "}}", {Request::Kind::open}),
                      mentions("local_memory: expected a whole number"));
    CHECK_THROWS_WITH(parse_request(R"({"op": "load", "problem": {"m": )" + number + "}}"),
                      mentions("m: expected a whole number"));
  }
}

TEST_CASE("compile workers that cannot start leave the builds to the worker that measures") {
  const WorkerSetup setup{{"false"}, 0, {}, Seconds(10)};
  const Family family = toy_family(R"({"x": {"values": [0]}})");
  const Device device;
  CompilePool pool(setup, 3);
  for (std::int64_t x = 0; x < 10; ++x) {
    CHECK(pool.submit(Kernel(family, family.configure({x}), device, DataType::f32), {}).get().status == Status::ok);
  }
}

TEST_CASE("a worker that cannot start is an error and no candidate's failure") {
  const WorkerSetup setup{{"sh", "-c", "echo 'no libOpenCL' >&2; exit 127"}, 0, {}, Seconds(1)};
  CHECK_THROWS_WITH(WorkerClient(setup, {}).compile(make_config("toy", {}), {}), mentions("no libOpenCL"));
}

TEST_CASE("a hopeless candidate gets one sample, and packing B is recorded") {
  const Family& family = builtin().at("reshaped_only_rhs");
  const WorkerSetup setup{local_worker(), std::stoul(cpu_device()), {family}, Seconds(100)};
  WorkerClient worker(setup, {});
  const auto measure = [&](double cutoff_us) {
    return worker.measure({family.starts[0].config}, {9, 9, 9}, {5, 10, cutoff_us}).at(0);
  };
  CHECK(measure(0).samples_us.size() >= 2);
  CHECK(measure(1e-3).samples_us.size() == 1);
  CHECK(measure(0).rhs_pack_us.has_value());
  CHECK(worker.measure({family.starts[0].config}, {kMaxDimension, kMaxDimension, 8}, {}).at(0).status ==
        Status::unsupported);
}

TEST_CASE("a budget is shared out in parts of what is left") {
  Budget budget(std::nullopt, 10);
  CHECK((budget.part(0.4).allows(4) && !budget.part(0.4).allows(5)));
  for (int i = 0; i < 4; ++i) budget.count_measurement();
  CHECK(budget.share_spent() == 0.4);
  CHECK((budget.part(0.5).allows(3) && !budget.part(0.5).allows(4)));
  CHECK(Budget(Seconds(0), 10).share_spent() == 1);
}

TEST_CASE("a type's share of a budget follows its work") {
  const std::vector<Shape> shapes{
      {{8, 8, 8, 1, DataType::f32_q5_0}, 8}, {{8, 8, 8, 1, DataType::f32_q4_k}, 1}, {{8, 8, 8}, 1}};
  const auto shares = shares_of(dtypes_of(shapes), shapes);
  CHECK(shares.at(DataType::f32_q5_0) == Approx(1.0 / 9 + 0.8 * 2 / 3));
  CHECK(shares.at(DataType::f32) == Approx(1.0 / 9 + 0.1 * 2 / 3));
  CHECK(shares_of({DataType::f32, DataType::f16}, {}).at(DataType::f16) == 0.5);
}

TEST_CASE("a terminal gets a bar with the time left, and a log plain lines") {
  const auto shown = [](int width) {
    std::ostringstream out;
    Progress progress(out, [width] { return width; });
    progress.show({0.25, Seconds(65), "working"});
    progress.note("a note");
    return out.str();
  };
  CHECK(shown(0) == " 25%  1:05 left  working\na note\n");
  CHECK(shown(80) == "\r[#####...............]  25%  1:05 left  working\033[K\r\033[Ka note\n");
  CHECK(shown(16) == "\r[#...]  25%  1:\033[K\r\033[Ka note\n");
}

TEST_CASE("the bar follows a terminal that is resized") {
  std::ostringstream out;
  int width = 80;
  Progress progress(out, [&] { return width; });
  width = 16;
  progress.show({0.25, Seconds(65), "working"});
  CHECK(out.str() == "\r[#...]  25%  1:\033[K");
}

}  // namespace gemmsmith::testing
