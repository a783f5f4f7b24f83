#include "tests/helpers/scripted.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tests/helpers/made_up_device.hpp"

namespace gemmsmith::testing {

ScriptedTuning::ScriptedTuning(int configs, const std::string& behaviour, const std::string& shapes, int seed)
    : seed_(seed) {
  const Family family = numbered_family(configs);
  scratch_.add("family/manifest.json", family.files.manifest);
  scratch_.add("family/toy.cl", "");
  scratch_.add("shapes.csv", shapes);
  scratch_.add("log", "");
  behave(behaviour);
}

std::string scripted_worker(const std::string& folder, int seed) {
  return fmt::format("exec python3 -S '{}/tests/helpers/scripted_worker.py' '{}' {}", GEMMSMITH_SOURCE_DIR, folder,
                     seed);
}

Words ScriptedTuning::command(const Words& more) const {
  Words words{built_program("gemmsmith"), "tune", "--db", database(), "--shapes", scratch_ / "shapes.csv"};
  words.insert(words.end(), {"--family-dir", scratch_ / "family", "--family", "toy", "--dtype", "f16", "--jobs", "1"});
  words.insert(words.end(), {"--nearby-shapes", "0", "--worker-command", worker(), "--seed", std::to_string(seed_)});
  words.insert(words.end(), more.begin(), more.end());
  if (std::ranges::count(more, "--max-measurements") == 0) words.insert(words.end(), {"--max-measurements", "100000"});
  return words;
}

Words ScriptedTuning::lines(const std::string& start) const {
  std::istringstream log(read_file(scratch_ / "log"));
  Words found;
  for (std::string line; std::getline(log, line);) {
    if (line.starts_with(start)) found.push_back(line);
  }
  return found;
}

std::map<std::string, int> ScriptedTuning::statuses() const {
  std::set<Words> cells;
  for (const Record& row : exported(database())) cells.insert({row.at("status"), row.at("config"), row.at("m")});
  std::map<std::string, int> counts;
  for (const Words& cell : cells) ++counts[cell.front()];
  return counts;
}

std::vector<int> ScriptedTuning::choices(const Words& fit_options) const {
  Words fit{"fit", "--db", database(), "--out", scratch_ / "model.json"};
  fit.insert(fit.end(), fit_options.begin(), fit_options.end());
  REQUIRE(gemmsmith(fit).status == 0);
  const Finished query = gemmsmith(
      {"query", "--model", scratch_ / "model.json", "--shapes", scratch_ / "shapes.csv", "--dtype", "f16", "--json"});
  std::vector<int> chosen;
  for (const Json& answer : parse_json(query.out)) chosen.push_back(answer.at("parameters").at("x"));
  return chosen;
}

}  // namespace gemmsmith::testing
