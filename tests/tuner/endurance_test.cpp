// Whole tunings in which workers, devices and the tuner itself fail. None needs OpenCL.

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <thread>

#include "kernels/spec/files.hpp"
#include "kernels/spec/json.hpp"
#include "kernels/spec/problem.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scripted.hpp"

namespace gemmsmith::testing {
namespace {

using Counts = std::map<std::string, int>;


const std::string kSpread = "(100 if x == 0 else 200 + x)";

std::string unless(const std::string& condition, const std::string& misbehaviour) {
  return fmt::format("{} if {} else {}", misbehaviour, condition, kSpread);
}

}  // namespace

TEST_CASE("one candidate of ten hangs, dies or talks nonsense, and the other nine are measured") {
  const auto [misbehaviour, status] = GENERATE(table<std::string, std::string>({
      {"hang()", "timeout"},
      {"crash()", "crashed"},
      {"say('Segmentation fault')", "crashed"},
      {R"(say('{"outcomes": []}'))", "crashed"},
      {"-5", "crashed"},
      {"'launch_failed'", "launch_failed"},
  }));
  const ScriptedTuning tuning(10, unless("x == 3 and op == 'measure'", misbehaviour));
  CHECK(tuning.run({"--timeout", "2s"}).status == 0);
  CHECK(tuning.statuses() == Counts{{"ok", 9}, {status, 1}});
  CHECK(tuning.began("check") == 1);
}

TEST_CASE("a build that never ends costs one timeout, and not one for each shape") {
  const ScriptedTuning tuning(3, unless("x == 1", "hang()"), "8,8,8\n16,16,16\n32,32,32\n64,64,64\n");
  CHECK(tuning.run({"--timeout", "2s"}).status == 0);
  CHECK(tuning.statuses() == Counts{{"ok", 8}, {"timeout", 1}});
  CHECK(tuning.began("compile toy x=1") + tuning.began("measure toy x=1") == 1);
}

TEST_CASE("a worker that wears out is replaced, and no candidate is blamed") {
  const ScriptedTuning tuning(30, unless("served > 25", GENERATE("crash()", "'launch_failed'", "'build_failed'")));
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses() == Counts{{"ok", 30}});
}

TEST_CASE("a device that has stopped working ends the tuning, and no candidate is blamed") {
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
  const std::string far_apart = "100 * 1.2 ** x";  // so that there are no finalists
  ScriptedTuning tuning(50, "kill_everything() if op == 'measure' and mark(f'x{x}') and len(list(FOLDER.glob('x*'))) > 20 else " + far_apart);
  CHECK(tuning.run().status == -1);
  CHECK(tuning.statuses() == Counts{{"ok", 20}});
  tuning.behave(far_apart);
  const Json second = parse_json(tuning.run({"--json"}).out);
  CHECK(second["measurements"] == Json{{"ok", 30}});
  CHECK(second["exhausted"] == true);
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
  CHECK(to_size(tuning.statuses()["ok"]) == tuning.began("edge") / 3);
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

TEST_CASE("50 kills at random moments leave a sound database that has every result and finishes") {
  constexpr int kConfigs = 400;
  const ScriptedTuning tuning(kConfigs, kSpread);
  std::mt19937 random(1);
  std::size_t stored_before = 0;
  for (int kill = 0; kill < 50; ++kill) {
    const std::size_t begun_before = tuning.began("edge");
    Running running(tuning.command());
    // Half of them fall into the start, where the database is opened or created.
    if (kill % 2 == 1) wait_until([&] { return tuning.began("edge") > begun_before + random() % 40; });
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (kill % 2 == 1 ? 1000 : 150'000)));
    running.send(SIGKILL);
    REQUIRE(running.wait().status == -1);
    if (tuning.began("edge") == 0) continue;

    // A new configuration ends with three edges. So all that had theirs must be stored, but for the last.
    const std::size_t finished = (tuning.began("edge") - begun_before) / 3;
    const std::size_t stored = to_size(tuning.statuses()["ok"]);
    REQUIRE(stored + 1 >= stored_before + finished);
    REQUIRE(stored >= stored_before);
    stored_before = stored;
    REQUIRE(SQLite::Database(tuning.database()).execAndGet("PRAGMA integrity_check").getString() == "ok");
  }
  CHECK(stored_before > 25);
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
  const ScriptedTuning tuning(2, unless(GENERATE("x == 0 and m % 8 == 7", "x == 0 and k % 8 == 1"), "'wrong_result'"));
  CHECK_THAT(tuning.run().err, mentions("toy x=0 on 19"));
  CHECK(tuning.statuses() == Counts{{"ok", 1}, {"wrong_result", 1}});
  CHECK(tuning.choices() == std::vector{1});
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
