#include "tests/support/shell.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <regex>

#include "database/csv.hpp"
#include "kernels/spec/catalog.hpp"
#include "kernels/spec/files.hpp"
#include "tests/support/catch.hpp"
#include "tuner/session/worker_client.hpp"

namespace gemmsmith::testing {

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "gemmsmith tést XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make {}", pattern);
  folder_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::add(const std::string& name, std::string_view content) {
  make_folder((folder_ / name).parent_path());
  write_file(folder_ / name, content);
  return folder_ / name;
}

Finished run_program(const std::vector<std::string>& command) {
  const Scratch scratch;
  std::string line;
  for (const std::string& word : command) {
    line += fmt::format("'{}' ", std::regex_replace(word, std::regex("'"), "'\\''"));
  }
  const int status = std::system(fmt::format("{}>'{}' 2>'{}'", line, scratch / "out", scratch / "err").c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(scratch / "out"), read_file(scratch / "err")};
}

std::string compile_and_run(const std::string& compiler, Scratch& scratch, const std::string& source,
                            const std::string& argument) {
  const Finished build =
      run_program({compiler, "-std=c++14", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror",
                   "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error", scratch.add("main.cpp", source), "-o",
                   scratch / "main"});
  INFO(build.err);
  REQUIRE(build.status == 0);
  const Finished finished = run_program({scratch / "main", argument});
  REQUIRE(finished.status == 0);
  return finished.out;
}

std::string built_program(const std::string& name) { return fmt::format("{}/{}", GEMMSMITH_BINARY_DIR, name); }

Finished gemmsmith(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), built_program("gemmsmith"));
  return run_program(arguments);
}

std::string cpu_device() {
  const std::vector<Device> devices = take_inventory(local_worker()).devices;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].is_cpu()) return std::to_string(i);
  }
  throw Error("the tests need an OpenCL CPU device: install pocl-opencl-icd");
}

std::vector<Record> exported(const std::string& database, bool with_baseline) {
  const Finished finished = gemmsmith({"export", "--db", database});
  if (finished.status != 0) throw Error("{}", finished.err);
  const std::vector<CsvRow> rows = read_csv(finished.out, ',');
  std::vector<Record> records;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    Record record;
    for (std::size_t i = 0; i < rows[0].fields.size(); ++i) record[rows[0].fields[i]] = rows[row].fields.at(i);
    if (with_baseline || record["family"] != kBaselineFamily) records.push_back(record);
  }
  return records;
}

}  // namespace gemmsmith::testing
