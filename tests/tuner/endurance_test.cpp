// Whole tunings in which workers, devices and the tuner itself fail. None needs OpenCL.

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <thread>

#include "core/problem.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {
namespace {

using Counts = std::map<std::string, int>;

const std::string kSpread = "(100 if x == 0 else 200 + x)";

std::string unless(const std::string& condition, const std::string& misbehaviour) {
  return fmt::format("{} if {} else {}", misbehaviour, condition, kSpread);
}

}  // namespace

TEST_CASE("one candidate of ten hangs, dies or talks nonsense, and the other nine are measured", "[slow]") {
  const auto [misbehaviour, status] = GENERATE(table<std::string, std::string>({
      {"hang()", "timeout"},
      {"crash()", "crashed"},
      {"say('Segmentation fault')", "crashed"},
      {R"(say('{"outcomes": []}'))", "crashed"},
      {"-5", "crashed"},
      {R"(say('{"error": "out of range"}'))", "launch_failed"},
      {"'launch_failed'", "launch_failed"},
  }));
  const ScriptedTuning tuning(10, unless("x == 3 and op == 'measure'", misbehaviour));
  CHECK(tuning.run({"--timeout", "4s"}).status == 0);
  CHECK(tuning.statuses() == Counts{{"ok", 9}, {status, 1}});
  CHECK(tuning.began("check") == 1);
}

TEST_CASE("a build that never ends costs one timeout, and not one for each shape") {
  const ScriptedTuning tuning(3, unless("x == 1", "hang()"), "8,8,8\n16,16,16\n32,32,32\n64,64,64\n");
  CHECK(tuning.run({"--timeout", "4s"}).status == 0);
  CHECK(tuning.statuses() == Counts{{"ok", 8}, {"timeout", 1}});
  CHECK(tuning.began("compile toy x=1") + tuning.began("measure toy x=1") == 1);
}

TEST_CASE("a worker that wears out is replaced, and no candidate is blamed", "[slow]") {
  const ScriptedTuning tuning(30, unless("served > 25", GENERATE("crash()", "'launch_failed'", "'build_failed'")));
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses() == Counts{{"ok", 30}});
}

TEST_CASE("a candidate that crashes whenever it runs after others is excused only once") {
  const ScriptedTuning tuning(10, unless("x == 0 and op == 'measure' and served > 0", "crash()"));
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses()["crashed"] == 1);
  CHECK(tuning.choices().at(0) != 0);
}

TEST_CASE("builds that fail while another candidate hangs the device are not held against their configurations") {
  const std::string measuring = unless("m == 64 and done == 1 and mark('hung')", "hang()");
  const std::string building =
      "'build_failed' if LOG.read_text().count('compile') > 2 and wait_for('hung') and "
      "'check' not in LOG.read_text() and mark('failed') else 1";
  const ScriptedTuning tuning(30, fmt::format("({}) if op == 'compile' else ({})", building, measuring));
  CHECK(tuning.run({"--timeout", "4s"}).status == 0);
  CHECK(std::filesystem::exists(tuning / "failed"));
  CHECK(tuning.statuses() == Counts{{"ok", 29}, {"timeout", 1}});
}

TEST_CASE("a candidate that is 1000 times slower gets one sample") {
  const ScriptedTuning tuning(8, "1e5 if done == 5 else 100 * 1.05 ** x");
  CHECK(tuning.run().status == 0);
  std::map<bool, std::set<std::size_t>> samples;
  for (const Record& row : exported(tuning.database())) {
    samples[row.at("time_us") == "100000"].insert(parse_json(row.at("samples_us")).size());
  }
  CHECK(samples == decltype(samples){{false, {3}}, {true, {1}}});
}

TEST_CASE("a device that has stopped working ends the tuning, and no candidate is blamed", "[slow]") {
  ScriptedTuning tuning(20, unless("done >= 5", GENERATE("crash()", "'wrong_result'")));
  const Finished lost = tuning.run();
  CHECK(lost.status == 1);
  CHECK_THAT(lost.err, mentions("the device has stopped working") && mentions("the same command continues"));
  const std::size_t tried = tuning.began("measure");
  CHECK(tuning.run().status == 1);
  CHECK(tuning.began("measure") == tried);
  CHECK(tuning.statuses().size() == 1);

  tuning.behave(kSpread);
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses() == Counts{{"ok", 20}});
}

TEST_CASE("a tuning that is killed after 20 of 50 points measures the other 30 next time") {
  const std::string far_apart = "100 * 1.2 ** x";
  ScriptedTuning tuning(
      50,
      "kill_everything() if op == 'measure' and mark(f'x{x}') and len(list(FOLDER.glob('x*'))) > 20 else " + far_apart);
  CHECK(tuning.run().status == -1);
  CHECK(tuning.statuses() == Counts{{"ok", 20}});
  tuning.behave(far_apart);
  CHECK(parse_json(tuning.run({"--json"}).out)["exhausted"] == true);
  CHECK(std::ranges::count_if(exported(tuning.database()),
                              [](const Record& row) { return row.at("side_by_side").empty(); }) == 50);
}

TEST_CASE("a candidate that takes everything down is not retried for ever") {
  const auto [when, most_deaths] = GENERATE(table<std::string, int>({{"op == 'measure'", 2}, {"True", 3}}));
  const ScriptedTuning tuning(10, unless("x == 4 and " + when, "kill_everything()"));
  int deaths = 0;
  Finished last = tuning.run();
  for (; last.status != 0 && deaths < 10; ++deaths) last = tuning.run();
  CHECK(deaths == most_deaths);
  CHECK_THAT(last.err, mentions("toy x=4 was running when two tunings died"));
  CHECK(tuning.statuses() == Counts{{"ok", 9}, {"crashed", 1}});
}

TEST_CASE("nor is a configuration with a time, whose build for another shape takes everything down") {
  ScriptedTuning tuning(3, unless("x == 1 and m == 99", "kill_everything()"));
  CHECK(tuning.run().status == 0);
  write_file(tuning / "shapes.csv", "64,64,64\n99,64,64\n");
  for (int deaths = 0; deaths < 3; ++deaths) CHECK(tuning.run().status == -1);
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses()["crashed"] == 1);
}

TEST_CASE("an interruption ends a tuning in any wait, keeps everything, blames nothing, and says how to go on") {
  const int signal = GENERATE(SIGINT, SIGTERM, SIGHUP);
  ScriptedTuning tuning(10, unless("x == 6 and op == 'measure'", "mark('stuck') and hang()"));
  for (int time = 0; time < 2; ++time) {
    Words command = tuning.command({"--timeout", "1h"});
    command.insert(command.begin(), "--default-signal");  // for `env`, in case the tests run under nohup
    command.insert(command.begin(), "env");
    Running running(command);
    wait_until([&] { return std::filesystem::remove(tuning / "stuck"); });
    running.send(signal);
    const Finished finished = running.wait();
    CHECK(finished.status == 1);
    CHECK_THAT(finished.err, mentions("interrupted") && mentions("the same command continues"));
  }
  CHECK_FALSE(tuning.statuses().contains("crashed"));
  tuning.behave(kSpread);
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses() == Counts{{"ok", 10}});
}

TEST_CASE("an interruption ends a tuning that waits for a locked database") {
  const ScriptedTuning tuning(10, unless("done == 3 and not marked('locked')", "mark('ready') and sleep(1) or 300"));
  Running running(tuning.command());
  wait_until([&] { return std::filesystem::exists(tuning / "ready"); });
  SQLite::Database other(tuning.database(), SQLite::OPEN_READWRITE, 60'000);
  other.exec("BEGIN IMMEDIATE");
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  running.send(SIGINT);
  CHECK_THAT(running.wait().err, mentions("the same command continues"));
}

TEST_CASE("50 kills at random moments leave a sound database that has every result and finishes", "[slow]") {
  constexpr int kConfigs = 400;
  const ScriptedTuning tuning(kConfigs, kSpread);
  std::mt19937 random(1);
  std::set<std::string> reported;
  for (int kill = 0; kill < 50; ++kill) {
    const std::size_t begun_before = tuning.began("measure");

    Running running(tuning.command());
    // Half of them fall into the start, where the database is opened or created.
    const std::size_t more = random() % 12;
    if (kill % 2 == 1) wait_until([&] { return tuning.began("measure") > begun_before + more; });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (kill % 2 == 1 ? 3000 : 150'000)));
    running.send(SIGKILL);
    REQUIRE(running.wait().status == -1);
    const Words measured = tuning.lines("measure ");
    if (measured.empty()) continue;

    // Whatever the worker was asked for before its last request, it has answered.
    for (std::size_t i = begun_before; i + 1 < measured.size(); ++i) reported.insert(measured[i]);
    std::set<std::string> stored;
    for (const Record& row : exported(tuning.database())) stored.insert(fmt::format("measure {} 64", row.at("config")));
    REQUIRE(std::ranges::includes(stored, reported));
    REQUIRE(SQLite::Database(tuning.database()).execAndGet("PRAGMA integrity_check").getString() == "ok");
  }
  CHECK(reported.size() > 25);
  CHECK(parse_json(tuning.run({"--json"}).out)["exhausted"] == true);
  Counts counts = tuning.statuses();
  CHECK(counts["ok"] + counts["crashed"] >= kConfigs);
  CHECK(counts["crashed"] <= 10);  // by chance, two kills may strike the same cell
}

TEST_CASE("two tunings share a database while others read it") {
  const ScriptedTuning first(150, kSpread, "8,8,8\n");
  const ScriptedTuning second(150, kSpread, "16,16,16\n");
  Words into_the_first = second.command();
  std::ranges::replace(into_the_first, second.database(), first.database());
  Running one(first.command());
  Running two(into_the_first);
  wait_until([&] { return first.began("measure") > 1; });
  for (std::size_t seen = 0, reads = 0; reads < 10; ++reads) {
    const std::size_t now = exported(first.database()).size();
    CHECK(now >= std::exchange(seen, now));
    CHECK(gemmsmith({"fit", "--db", first.database(), "--out", first / "model.json"}).status == 0);
  }
  CHECK(one.wait().status == 0);
  CHECK(two.wait().status == 0);
  CHECK(first.statuses() == Counts{{"ok", 300}});
}

TEST_CASE("a configuration that is wrong only beside a multiple of its tile is never chosen") {
  const auto [condition, status] = GENERATE(table<std::string, std::string>(
      {{"m % 8 == 7", "wrong_result"}, {"k % 8 == 1", "launch_failed"}, {"trans_b and n % 8", "wrong_result"}}));
  const ScriptedTuning tuning(2, unless("x == 0 and " + condition, "'" + status + "'"),
                              "m,n,k,trans_b\n8,8,8,0\n64,64,64,1\n");
  CHECK_THAT(tuning.run().err, mentions("toy x=0 on 19") && mentions(status));
  CHECK(tuning.choices() == std::vector{1, 1});
}

TEST_CASE("shapes keep their own winners, unless --max-kernels forbids it, and then the cost is shown") {
  const ScriptedTuning tuning(6, "100 if x == [255, 1024, 1, 16, 64, 4000, m].index(m) else 200",
                              "255,2048,16\n1024,1024,1024\n1,512,512\n16,4096,4096\n64,64,64\n4000,32,32\n");
  CHECK(tuning.run().status == 0);
  CHECK(tuning.choices() == std::vector{0, 1, 2, 3, 4, 5});
  const std::vector<int> four = tuning.choices({"--max-kernels", "4"});
  CHECK(std::set(four.begin(), four.end()).size() == 4);
  // Two of the six take twice as long.
  CHECK_THAT(gemmsmith({"fit", "--db", tuning.database(), "--out", tuning / "m.json", "--max-kernels", "4"}).out,
             mentions("4 configurations") && mentions("79.4%"));
}

}  // namespace gemmsmith::testing
