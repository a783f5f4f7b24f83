// Real workers with kernels that are faulty on purpose. They run on the CPU only.

#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "kernels/catalog.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/shell.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/transport/worker_client.hpp"

namespace gemmsmith::testing {
namespace {

// The wrong ones skip most of the work, so they would win if they were timed.
constexpr const char* kFaultySource = R"cl(
__kernel void faulty(__global const float* a, __global const float* b, __global float* c, int m, int n, int k) {
  const int column = get_global_id(0), row = get_global_id(1);
  if (column >= n || row >= m) return;
  const bool is_last = row == m - 1 && column == n - 1;
  if (fault == 8 && row == m - 1 && !is_last) return;  // the last does this row, so none races with its write
  float sum = 0;
  for (int i = 0; i < (fault == 1 ? 1 : k); ++i) sum += a[row * k + i] * b[i * n + column];
  if (fault == 2 && is_last) sum += 1;
  if (fault == 3 && is_last) return;
  if (fault == 4 && is_last) c[m * n] = 0;
  c[row * n + column] = sum;
#if fault == 5
  for (volatile __global float* forever = c;;) *forever = sum;
#elif fault == 6
  *(volatile __global float*)(size_t)(8 * k) = sum;
#elif fault == 7
  misspelt_on_purpose;
#elif fault == 8
  if (!is_last) return;
  for (int other = 0; other < column; ++other) {
    c[row * n + other] = 0;
    for (int i = 0; i < k; ++i) c[row * n + other] += a[row * k + i] * b[i * n + other];
  }
  ((__global float*)a)[row * k] += 1;
#elif fault == 9
  if (is_last && m % 8 == 7) c[row * n + column] = 0.5f;
#endif
}
)cl";

std::vector<std::string> faulty_run(Scratch& scratch, const std::string& faults) {
  scratch.add("family/faulty.cl", kFaultySource);
  scratch.add("family/manifest.json", fmt::format(R"({{
      "manifest_version": 1, "name": "faulty", "dtypes": ["f32"], "parameters": {{"fault": {{"values": [{}]}}}},
      "stages": [{{"kernel": "faulty", "sources": ["faulty.cl"], "arguments": ["A", "B", "C", "m", "n", "k"],
                   "global": ["n", "m"], "local": [8]}}]}})",
                                                  faults));
  return {"run",
          "--shapes",
          scratch.add("shapes.csv", "m,n,k\n33,17,200\n5,64,65\n"),
          "--out",
          scratch / "out",
          "--device",
          cpu_device(),
          "--family-dir",
          scratch / "family",
          "--no-baseline",
          "--family",
          "faulty",
          "--nearby-shapes",
          "0",
          "--audit-shapes",
          "0",
          "--max-measurements",
          "1000",
          "--timeout",
          "8s"};
}

/// A tuning of the faulty family whose workers leave their process numbers in the folder "pids".
std::vector<std::string> watched_run(Scratch& scratch, const std::string& faults) {
  std::vector<std::string> command = faulty_run(scratch, faults);
  command.back() = "1h";
  command.insert(command.begin(), built_program("gemmsmith"));
  make_folder(scratch / "pids");
  command.insert(command.end(), {"--worker-command",
                                 fmt::format("touch '{}'/$$; exec '{}'", scratch / "pids", local_worker().front())});
  return command;
}

/// Of /proc/PID/stat, counting from 1; empty once the process is gone.
std::string status_field(const std::string& pid, int number) {
  std::ifstream stat("/proc/" + pid + "/stat");
  std::string field;
  while (number-- > 0) stat >> field;
  return field;
}

bool any_worker(const Scratch& scratch, const std::function<bool(const std::string& pid)>& test) {
  return std::ranges::any_of(std::filesystem::directory_iterator(scratch / "pids"),
                             [&](const auto& entry) { return test(entry.path().filename()); });
}

bool has_spun_for_seconds(const std::string& pid) { return std::stol("0" + status_field(pid, 14)) > 200; }

}  // namespace

TEST_CASE("faulty kernels are recorded as such and never chosen", "[slow]") {
  Scratch scratch;
  const std::vector<std::string> arguments = faulty_run(scratch, "0, 1, 2, 3, 4, 5, 6, 7, 8, 9");
  const Finished run = gemmsmith(arguments);
  INFO(run.err);
  REQUIRE(run.status == 0);
  CHECK_THAT(run.err, mentions("misspelt_on_purpose") && mentions("faulty.cl:18"));

  std::map<std::string, std::vector<std::string>> statuses;
  std::map<std::string, std::string> details;
  for (const Record& row : exported(scratch / "out/timings.db")) {
    statuses[row.at("config")].push_back(row.at("status"));
    details[row.at("config")] = row.at("detail");
    CHECK(row.at("time_us").empty() == (row.at("status") != "ok"));
  }
  CHECK(statuses == decltype(statuses){{"faulty fault=0", {"ok", "ok"}},
                                       {"faulty fault=1", {"wrong_result"}},
                                       {"faulty fault=2", {"wrong_result"}},
                                       {"faulty fault=3", {"wrong_result"}},
                                       {"faulty fault=4", {"wrong_result"}},
                                       {"faulty fault=5", {"timeout"}},
                                       {"faulty fault=6", {"crashed"}},
                                       {"faulty fault=7", {"build_failed"}},
                                       {"faulty fault=8", {"wrong_result"}},
                                       {"faulty fault=9", {"wrong_result"}}});
  CHECK_THAT(details["faulty fault=2"], mentions("row 32, column 16") || mentions("row 4, column 63"));
  CHECK(details["faulty fault=8"] == "A or B was overwritten");
  CHECK(details["faulty fault=4"] == "memory after C was overwritten");

  for (const auto& [flag, file] : {std::pair("--model", "out/model.json"), {"--db", "out/timings.db"}}) {
    const Json answers =
        parse_json(gemmsmith({"query", flag, scratch / file, "--shapes", scratch / "shapes.csv", "--json"}).out);
    REQUIRE(answers.size() == 2);
    for (const Json& answer : answers) CHECK(answer.at("config") == "faulty fault=0");
  }
  CHECK_THAT(read_file(scratch / "out/selector.hpp"), mentions("fault=0") && !mentions("fault=1"));
}

TEST_CASE("a broken sum of the parts of K is found, though no tuned shape splits K") {
  Scratch scratch;
  FamilyFiles files = builtin().at("gemv").files;
  Json manifest = parse_json(files.manifest);
  manifest["name"] = "broken";
  manifest["starts"] = Json::parse(R"([{"parameters": {"n0": 16, "fill": 2, "least_k": 512, "wg_x": 8}}])");
  manifest["stages"][1]["arguments"][2] = "parts - 1";
  scratch.add("family/manifest.json", json_text(manifest));
  scratch.add("family/gemv.cl", files.sources.at("gemv.cl"));
  gemmsmith({"tune", "--shapes", scratch.add("s.csv", "1,2048,1000\n"), "--db", scratch / "t.db", "--device",
             cpu_device(), "--family-dir", scratch / "family", "--family", "broken", "--max-measurements", "1",
             "--timeout", "100s"});
  const Record row = exported(scratch / "t.db").at(0);
  CHECK((row.at("status") == "wrong_result" && row.at("k") == "1031"));
}

TEST_CASE("a shape for which the host's memory runs out is unsupported, and the configuration lives on") {
  const Family& family = builtin().at("reshaped_only_rhs");
  const std::string command =
      fmt::format("export POCL_MAX_PTHREAD_COUNT=2; ulimit -v 1500000; exec '{}'", local_worker().front());
  const WorkerSetup setup{{"sh", "-c", command}, std::stoul(cpu_device()), {family}, Seconds(100)};
  WorkerClient worker(setup, {});
  const Config wide = family.complete({{"n0", 64}, {"h0", 1}});
  const Outcome outcome = worker.measure({wide}, {4, 4, 256, 16384}, {}).at(0);
  CHECK((outcome.status == Status::unsupported && outcome.detail == "the host is out of memory"));
  CHECK(worker.measure({wide}, {4, 4, 256}, {}).at(0).status == Status::ok);
}

TEST_CASE("a kernel is not blamed for what another one did") {
  Scratch scratch;
  faulty_run(scratch, "0");
  const Family family = Catalog({scratch / "family"}).at("faulty");
  const WorkerSetup setup{local_worker(), std::stoul(cpu_device()), {family}, Seconds(60)};
  WorkerClient worker(setup, {});
  const auto statuses = [&](std::int64_t first, std::int64_t second) {
    const auto outcomes = worker.measure({family.configure({first}), family.configure({second})}, {8, 8, 8}, {});
    return std::pair(outcomes.at(0).status, outcomes.at(1).status);
  };
  CHECK(statuses(8, 0).second == Status::ok);  // the first writes into A
  CHECK(statuses(0, 6) == std::pair(Status::ok, Status::crashed));
  // The third gets fresh data, while the first is still to be timed on the old.
  const Config right = family.configure({0});
  const auto outcomes = worker.measure({right, family.configure({8}), right}, {8, 8, 8}, {});
  CHECK(outcomes.at(0).status == Status::ok);
  CHECK(outcomes.at(2).status == Status::ok);
}

TEST_CASE("a shape that is too large is tried once, and the others go on", "[slow]") {
  Scratch scratch;
  const std::vector<std::string> arguments = faulty_run(scratch, "0, 10, 11");
  scratch.add("shapes.csv", "8,8,8\n2000000,2000000,8\n");
  const Finished run = gemmsmith(arguments);
  CHECK(run.status == 0);
  CHECK_THAT(run.out, mentions(" 1 unsupported"));
  CHECK_THAT(run.err, mentions("C is larger than the device can allocate") &&
                          mentions("no valid timing for 1 of the 2") && mentions("has its failures"));
}

TEST_CASE("a run that measures nothing valid fails and says why") {
  Scratch scratch;
  const Finished run = gemmsmith(faulty_run(scratch, "1"));
  CHECK(run.status == 1);
  CHECK_THAT(run.err, mentions("no shape has a valid timing") && mentions("1 wrong_result"));
  CHECK_FALSE(std::filesystem::exists(scratch / "out/selector.hpp"));
}

TEST_CASE("the budget ends a tuning even while a kernel hangs, and that is not held against it") {
  Scratch scratch;
  std::vector<std::string> arguments = faulty_run(scratch, "5");
  arguments.end()[-4] = "--budget";
  arguments.end()[-3] = "3s";
  arguments.back() = "1h";
  const Finished run = gemmsmith(arguments);
  CHECK(run.status == 1);
  CHECK_THAT(run.err, mentions("the budget ended first"));
  CHECK(exported(scratch / "out/timings.db").empty());
}

TEST_CASE("a second tuning waits for the device, and the workers of a killed one end even inside a hanging kernel") {
  Scratch first_scratch;
  Running first(watched_run(first_scratch, "5"));
  wait_until([&] { return any_worker(first_scratch, has_spun_for_seconds); });

  Scratch second_scratch;
  Running second(watched_run(second_scratch, "0"));
  wait_until([&] { return second.errors_so_far().find("Waiting for another gemmsmith") != std::string::npos; });
  CHECK_FALSE(std::filesystem::exists(second_scratch / "out"));

  first.send(SIGKILL);
  const auto is_alive = [](const std::string& pid) {
    return !std::set<std::string>{"", "Z"}.contains(status_field(pid, 3));
  };
  wait_until([&] { return !any_worker(first_scratch, is_alive); });
  CHECK(second.wait().status == 0);
}

TEST_CASE("a damaged cache of the driver is rebuilt, and no kernel is blamed", "[slow]") {
  const std::string damaged_kind = GENERATE(".bc", ".so");
  Scratch scratch;
  const auto tune = [&](const std::string& database) {
    return run_program({"env",
                        "-u",
                        "POCL_CACHE_DIR",
                        "XDG_CACHE_HOME=" + scratch / "cache",
                        built_program("gemmsmith"),
                        "tune",
                        "--shapes",
                        scratch.add("s.csv", "9,9,9\n"),
                        "--db",
                        scratch / database,
                        "--device",
                        cpu_device(),
                        "--family",
                        "native",
                        "--dtype",
                        "f16",
                        "--max-measurements",
                        "1",
                        "--timeout",
                        "100s"});
  };
  const auto sizes = [&](std::optional<std::uintmax_t> cut_to) {
    std::set<std::uintmax_t> found;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(scratch / "cache")) {
      if (entry.path().extension() != damaged_kind) continue;
      if (cut_to) std::filesystem::resize_file(entry, *cut_to);
      found.insert(std::filesystem::file_size(entry));
    }
    return found;
  };
  CHECK_THAT(tune("first.db").out, mentions("1 ok."));
  REQUIRE(sizes(100) == std::set<std::uintmax_t>{100});
  CHECK_THAT(tune("second.db").out, mentions("1 ok."));
  CHECK((!sizes({}).empty() && !sizes({}).contains(100)));
}

TEST_CASE("a worker's memory and descriptors stay flat over 2000 measurements", "[slow]") {
  Scratch scratch;
  const std::string command = watched_run(scratch, "0").back();
  const Family& family = builtin().at("reshaped");
  const WorkerSetup setup{{"sh", "-c", command}, std::stoul(cpu_device()), {family}, Seconds(100)};
  WorkerClient worker(setup, {});
  const auto use_after = [&](int measurements) {
    for (int i = 0; i < measurements; ++i) {
      REQUIRE(worker.measure({family.starts[0].config}, {1 + i % 300, 32, 32}, {1, 0, 0, {.cache = CacheState::warm}})
                  .at(0)
                  .status == Status::ok);
    }
    REQUIRE(std::distance(std::filesystem::directory_iterator(scratch / "pids"), {}) == 1);
    const std::string pid = std::filesystem::directory_iterator(scratch / "pids")->path().filename();
    return std::pair(std::stol(status_field(pid, 24)),
                     std::distance(std::filesystem::directory_iterator("/proc/" + pid + "/fd"), {}));
  };
  const auto [pages_before, descriptors_before] = use_after(600);
  const auto [pages, descriptors] = use_after(2000);
  CHECK(pages - pages_before < 2000);  // one packed B for each would be more
  CHECK(descriptors == descriptors_before);
}

TEST_CASE("sizes that no tile divides tune, and rounding passes the checks at any depth", "[slow]") {
  Scratch scratch;
  const Finished run =
      gemmsmith({"tune", "--shapes", scratch.add("s.csv", "1,1000,512\n130,293,237\n128,128,27\n9,33,16\n9,33,8192\n"),
                 "--db", scratch / "t.db", "--device", cpu_device(), "--family", "native", "--dtype", "f32,f16",
                 "--max-measurements", "10", "--timeout", "100s"});
  CHECK_THAT(run.out, mentions(": 10 ok."));
  CHECK_THAT(run.err, !mentions("no valid timing"));
}

}  // namespace gemmsmith::testing
