// The habits of other devices and drivers, played by the real CPU driver.

#include <future>
#include <nlohmann/json.hpp>

#include "database/database.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/mocked.hpp"
#include "tests/helpers/scripted.hpp"
#include "tests/helpers/synthetic.hpp"
#include "tuner/transport/worker_client.hpp"

namespace gemmsmith::testing {
namespace {

/// Tunes two configurations of the example family on one small shape.
Finished tune_strips(Scratch& scratch, const Words& settings) {
  const std::string example = GEMMSMITH_SOURCE_DIR "/examples/family";
  scratch.add("family/strips.cl", read_file(example + "/strips.cl"));
  scratch.add("family/manifest.json", R"({
      "manifest_version": 1, "name": "strips", "dtypes": ["f32"], "parameters": {"ROWS": {"values": [1, 8]}},
      "rules": ["m % ROWS == 0 && b == 1 && !trans_a && !trans_b"],
      "stages": [{"kernel": "strips", "sources": ["strips.cl"], "arguments": ["A", "B", "C", "n", "k"],
                  "global": ["n", "m / ROWS"], "local": [8]}]})");
  Words command{"gemmsmith", "tune",          "--shapes", scratch.add("shapes.csv", "m,n,k\n8,16,16\n"),
                "--db",      scratch / "t.db"};
  command.insert(command.end(),
                 {"--family-dir", scratch / "family", "--family", "strips", "--no-baseline", "--cache", "warm"});
  command.insert(command.end(),
                 {"--nearby-shapes", "0", "--max-measurements", "2", "--jobs", "1", "--device", cpu_device()});
  Words with_cache = settings;
  with_cache.push_back("XDG_CACHE_HOME=" + scratch / "cache");
  return run_program(mocked(with_cache, command));
}

std::set<std::string> results_in(const std::string& database) {
  std::set<std::string> results;
  for (const Record& row : exported(database)) {
    results.insert(fmt::format("{}: {} {}", row.at("driver"), row.at("config"), row.at("status")));
  }
  return results;
}

Json first_device(const Words& settings) {
  return parse_json(run_program(mocked(settings, {"gemmsmith", "devices", "--json"})).out).at(std::stoul(cpu_device()));
}

}  // namespace

TEST_CASE("a Mali's driver update is a new driver, though its version stays 3.0", "[slow]") {
  Scratch scratch;
  const auto mali = [](const std::string& release) {
    return Words{answers(CL_DEVICE_NAME, "Mali-G610 r0p0"), answers(CL_DRIVER_VERSION, "3.0"),
                 answers(CL_DEVICE_VERSION, "OpenCL 3.0 " + release)};
  };
  Words faulty = mali("v1.g11p0");
  faulty.emplace_back("MOCK_REJECT=ROWS=8");
  REQUIRE(tune_strips(scratch, faulty).status == 0);
  REQUIRE(tune_strips(scratch, mali("v1.g22p0")).status == 0);
  CHECK(results_in(scratch / "t.db") ==
        std::set<std::string>{"3.0 v1.g11p0: strips ROWS=1 ok", "3.0 v1.g11p0: strips ROWS=8 build_failed",
                              "3.0 v1.g22p0: strips ROWS=1 ok", "3.0 v1.g22p0: strips ROWS=8 ok"});
  for (const auto& [asked, used] : {std::pair("3.0", "3.0 v1.g22p0"), {"3.0 v1.g11p0", "3.0 v1.g11p0"}}) {
    output_of({"fit", "--db", scratch / "t.db", "--out", scratch / "m.json", "--driver", asked});
    CHECK(parse_json(read_file(scratch / "m.json"))["selectors"][0]["device"]["driver"] == used);
  }
}

TEST_CASE("a tuning goes on after a failed build on a driver without OpenCL C 2.0") {
  Scratch scratch;
  const Finished tuned = tune_strips(scratch, {"MOCK_REJECT=ROWS=8", "MOCK_BUILDS=" + scratch / "builds"});
  CHECK(tuned.status == 0);
  // The kernel that is known to be good has no options, and a user's family stays at 1.2.
  CHECK_THAT("\n" + read_file(scratch / "builds"), mentions("\n\n") && !mentions("CL2.0") && !mentions("CL3.0"));
}

TEST_CASE("an Adreno's name gains its chip, and other devices keep their names") {
  const auto [name, version, whole] = GENERATE(table<std::string, std::string, std::string>({
      {"QUALCOMM Adreno(TM)", "OpenCL 3.0 Adreno(TM) 740", "QUALCOMM Adreno(TM) 740"},
      {"QUALCOMM Adreno(TM) 750", "OpenCL 3.0 Adreno(TM) 750", "QUALCOMM Adreno(TM) 750"},
      {"QUALCOMM Adreno(TM)", "OpenCL 2.0 ", "QUALCOMM Adreno(TM)"},
  }));
  CHECK(first_device({answers(CL_DEVICE_NAME, name), answers(CL_DEVICE_VERSION, version)})["name"] == whole);
}

TEST_CASE("the newest OpenCL C is found among all versions, or else in the version's text") {
  constexpr cl_device_info kAllVersions = 0x1066;
  const auto [text, listed, newest] = GENERATE(table<std::string, std::int64_t, int>(
      {{"OpenCL C 1.2 ", 3 << 22, 300}, {"OpenCL C 2.0 Adreno(TM) 640", 0, 200}, {"OpenCL C 1.1 v1.r4p0", 0, 110}}));
  CHECK(first_device({answers(CL_DEVICE_OPENCL_C_VERSION, text), answers(kAllVersions, listed)})["opencl_c"] == newest);
}

TEST_CASE("a device without long is told what it lacks") {
  const Words embedded{answers(CL_DEVICE_PROFILE, "EMBEDDED_PROFILE"), answers(CL_DEVICE_EXTENSIONS, "cl_khr_fp16")};
  const Scratch scratch;
  for (const Words& command :
       {Words{"gemmsmith", "check", "--device", cpu_device()},
        Words{"gemmsmith", "tune", "--shapes", "edge", "--db", scratch / "t.db", "--device", cpu_device()}}) {
    const Finished finished = run_program(mocked(embedded, command));
    CHECK(finished.status > 0);
    CHECK_THAT(finished.err, mentions("the kernels need the type long"));
  }
}

TEST_CASE("the memory check counts packed copies and the cold cache") {
  const Family& packing = builtin().at("reshaped_only_rhs");
  const Family& direct = builtin().at("native");
  const WorkerSetup setup{mocked({answers(CL_DEVICE_GLOBAL_MEM_SIZE, 128 << 20)}, {"gemmsmith-worker"}),
                          std::stoul(cpu_device()),
                          {packing, direct},
                          Seconds(100)};
  WorkerClient worker(setup, {});
  const auto outcome = [&](const Family& family, std::int64_t n, CacheState cache) {
    return worker
        .measure({family.complete({{"n0", 16}})}, {1, n, 1024}, {.rounds = 1, .method = {ClockKind::host, cache}})
        .at(0);
  };
  // B takes 43 MiB, and is there twice. Of the 128 MiB, 96 may be used. Rows that are not aligned need a copy too.
  CHECK(outcome(direct, 11'008, CacheState::warm).status == Status::ok);
  for (const Outcome& refused : {outcome(packing, 11'008, CacheState::warm), outcome(direct, 11'008, CacheState::cold),
                                 outcome(direct, 11'000, CacheState::warm)}) {
    CHECK(refused.status == Status::unsupported);
    CHECK_THAT(refused.detail, mentions("over three quarters of the device's memory"));
  }
  CHECK(outcome(packing, 4000, CacheState::cold).status == Status::ok);

  // Each fits alone, and four do not fit together.
  const std::vector four(4, packing.complete({{"n0", 16}}));
  for (const Outcome& each : worker.measure(four, {1, 5000, 1024}, {.rounds = 1, .method = kHostWarm})) {
    CHECK(each.status == Status::ok);
  }
}

TEST_CASE("two like GPUs without a UUID have a lock each") {
  const auto [extension, query] = GENERATE(
      table<std::string, cl_device_info>({{"cl_khr_pci_bus_info", 0x410F}, {"cl_amd_device_attribute_query", 0x4037}}));
  const Scratch locks;
  const auto claimant = [&, extension = extension, query = query](char bus) {
    // AMD's answer has the bus in its last three bytes.
    return Process(mocked({"TMPDIR=" + locks / "", answers(CL_DEVICE_TYPE, std::int64_t{CL_DEVICE_TYPE_GPU}),
                           answers(CL_DEVICE_EXTENSIONS, extension), answers(query, std::string(24, bus))},
                          {"gemmsmith-worker"}));
  };
  const Request claim{.kind = Request::Kind::claim, .device = std::stoul(cpu_device())};
  Process first = claimant('1');
  Process other = claimant('2');
  Process same = claimant('1');
  CHECK(ask(first, claim, {}).is_claimed);
  CHECK(ask(other, claim, {}).is_claimed);
  CHECK_FALSE(ask(same, claim, {}).is_claimed);
}

TEST_CASE("a file system without locks is named as such, at once") {
  Scratch scratch;
  const std::string error = std::to_string(GENERATE(ENOLCK, ENOSYS));
  const Finished finished =
      run_program(mocked({"MOCK_NO_LOCKS=" + error}, {"gemmsmith", "import", scratch.add("t.csv", "m,n,k,x\n1,1,1,1\n"),
                                                      "--db", scratch / "t.db"}));
  CHECK(finished.status == 1);
  CHECK_THAT(finished.err, mentions("t.db: its file system has no locks"));
}

TEST_CASE("looking for a file system's locks leaves those that the process holds") {
  const Scratch scratch;
  const std::string path = scratch / "t.db";
  std::ignore = Database(path, Database::Access::write);
  SQLite::Database other(path, SQLite::OPEN_READWRITE);
  other.exec("BEGIN EXCLUSIVE");
  auto opening = std::async(std::launch::async, [&] { std::ignore = Database(path, Database::Access::read); });
  CHECK(opening.wait_for(std::chrono::milliseconds(300)) == std::future_status::timeout);
  const char* reader = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('PRAGMA schema_version')";
  CHECK_THAT(run_program({"python3", "-c", reader, path}).err, mentions("database is locked"));
  other.exec("COMMIT");
  opening.get();
}

TEST_CASE("the worker reports private memory, and does not run a build with too much") {
  const Family& native = builtin().at("native");
  const WorkerSetup setup{local_worker(), std::stoul(cpu_device()), {native}, Seconds(100)};
  WorkerClient worker(setup, {});
  const Config config = native.complete({{"n0", 16}});
  const std::int32_t bytes = worker.measure({config}, {1, 16, 16}, {.rounds = 0}).at(0).private_bytes.value();
  CHECK(worker.measure({config}, {1, 16, 16}, {.rounds = 0, .most_private_bytes = bytes}).at(0).status == Status::ok);
  if (bytes == 0) return;  // PoCL 3 reports a constant, and later releases report nothing
  const Outcome refused = worker.measure({config}, {1, 16, 16}, {.most_private_bytes = bytes - 1}).at(0);
  CHECK((refused.status == Status::unsupported && refused.samples_us.empty() && refused.private_bytes == bytes));
}

}  // namespace gemmsmith::testing
