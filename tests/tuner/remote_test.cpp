// Workers at the far end of a connection that fails. tests/system/ssh.sh does the same through a real sshd.

#include "tests/helpers/catch.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {
namespace {

using Statuses = std::map<std::string, int>;

}  // namespace

TEST_CASE("a connection that is cut is made again, and no candidate is blamed", "[slow]") {
  // Twice in a row on one candidate, which a retry in a new worker would not cover.
  const ScriptedTuning tuning(6,
                              GENERATE("cut(refusals=1) if x == 3 and op == 'measure' and len(cuts()) < 2 else 100 + x",
                                       "cut() if x == 3 and op == 'compile' and len(cuts()) < 2 else 100 + x",
                                       "cut(silently=True) if x == 3 and op == 'measure' and not cuts() else 100 + x"));
  const Finished finished = tuning.run({"--timeout", "4s"});
  CHECK(finished.status == 0);
  CHECK_THAT(finished.err, mentions("the connection to the device was lost"));
  CHECK(tuning.statuses() == Statuses{{"ok", 6}});
}

TEST_CASE("a kernel that always takes the connection down is given up") {
  const ScriptedTuning tuning(4, "cut() if x == 2 and op == 'measure' else 100 * 2 ** x");
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses() == Statuses{{"ok", 3}, {"crashed", 1}});
}

TEST_CASE("a connection that stays down ends the tuning, and the next one continues") {
  const ScriptedTuning tuning(
      6, "cut(refusals=1) if done == 1 and op == 'measure' and m == 64 and not cuts() else 100 * 2 ** x");
  const Finished lost = tuning.run({"--reconnect", "0"});
  CHECK(lost.status == 1);
  CHECK_THAT(lost.err, mentions("did not come back") && mentions("Connection refused"));
  CHECK(tuning.statuses() == Statuses{{"ok", 1}});
  CHECK(tuning.run().status == 0);
  CHECK(tuning.statuses() == Statuses{{"ok", 6}});
}

TEST_CASE("a silent connection is not waited for, and an outage is no part of the budget", "[slow]") {
  const ScriptedTuning loading(3, "mark('silent while loading') and 100 * 2 ** x");
  CHECK(loading.run({"--budget", "100s"}).status == 0);  // loading may take longer than that
  CHECK(loading.statuses() == Statuses{{"ok", 3}});

  const ScriptedTuning down(3, "cut(refusals=1000) if op == 'measure' else 1");
  CHECK_THAT(down.run({"--budget", "8s", "--reconnect", "9s"}).err, mentions("did not come back within 9 s"));
}

TEST_CASE("a device that comes back with another driver ends the tuning") {
  const ScriptedTuning tuning(3, "mark('new driver') and cut() if op == 'measure' and not cuts() else 100");
  CHECK_THAT(tuning.run().err, mentions("the device has changed to Scripted with driver 2"));
  CHECK(tuning.statuses().empty());
}

TEST_CASE("a worker command that is no worker fails at once, with the cause") {
  const auto [command, message] = GENERATE(table<std::string, std::string>({
      {"echo 'Permission denied' >&2; exit 255", "Permission denied"},
      {"cat", "use `ssh -T`"},
      {"yes", "makes no sense"},
      {R"(read -r _; echo '{"protocol": 99}'; read -r _)", "another version"},
  }));
  const Finished finished = gemmsmith({"devices", "--worker-command", command});
  CHECK(finished.status == 1);
  CHECK_THAT(finished.err, mentions(message));
}

}  // namespace gemmsmith::testing
