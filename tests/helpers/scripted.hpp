// Tunings of a made-up device, whose worker does what an expression says. scripted_worker.py explains those.
#pragma once

#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {

using Words = std::vector<std::string>;

/// A --worker-command for the made-up device whose files are in `folder`.
std::string scripted_worker(const std::string& folder, int seed);

/// The family has the configurations "toy x=0" and up, in f16, for which there is no baseline.
class ScriptedTuning {
 public:
  ScriptedTuning(int configs, const std::string& behaviour, const std::string& shapes = "64,64,64\n", int seed = 1);

  void behave(const std::string& behaviour) { scratch_.add("behaviour", behaviour); }
  /// For --worker-command.
  [[nodiscard]] std::string worker() const { return scripted_worker(scratch_ / "", seed_); }
  [[nodiscard]] Words command(const Words& more = {}) const;
  Finished run(const Words& more = {}) const { return run_program(command(more)); }  // NOLINT(*-use-nodiscard)

  [[nodiscard]] std::string operator/(const std::string& name) const { return scratch_ / name; }
  [[nodiscard]] std::string database() const { return scratch_ / "timings.db"; }
  /// Those in the workers' log that start so.
  [[nodiscard]] Words lines(const std::string& start) const;
  [[nodiscard]] std::size_t began(const std::string& start) const { return lines(start).size(); }
  /// The number of stored cells with each status. One that was timed again counts once.
  [[nodiscard]] std::map<std::string, int> statuses() const;
  /// The x that a fitted model chooses for each shape.
  [[nodiscard]] std::vector<int> choices(const Words& fit_options = {}) const;

 private:
  Scratch scratch_;
  int seed_;
};

}  // namespace gemmsmith::testing
