#include "tests/helpers/shell.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "support/csv.hpp"
#include "support/files.hpp"
#include "tests/helpers/catch.hpp"
#include "tuner/transport/worker_link.hpp"

namespace gemmsmith::testing {

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "gemmsmith tést XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw Failure("cannot make {}", pattern);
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

Running::Running(const std::vector<std::string>& command) {
  // A temporary folder for each test, so that parallel ones do not wait for each other's claims on the device.
  static const Scratch temporary;
  std::vector<std::string> words{"env", "TMPDIR=" + temporary / ""};
  words.insert(words.end(), command.begin(), command.end());
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, scratch_.add("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, scratch_.add("err", "").c_str(), O_WRONLY, 0);
  const int error = posix_spawnp(&pid_, "env", &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Failure("cannot start {}", command.front());
}

Running::~Running() {
  if (pid_ < 0) return;
  send(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Running::send(int signal) const { kill(pid_, signal); }

std::string Running::errors_so_far() const { return read_file(scratch_ / "err"); }

Finished Running::wait() {
  int status = 0;
  waitpid(std::exchange(pid_, -1), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(scratch_ / "out"), errors_so_far()};
}

Finished run_program(const std::vector<std::string>& command) { return Running(command).wait(); }

void wait_until(const std::function<bool()>& condition) {
  const auto give_up = Clock::now() + std::chrono::minutes(2);
  while (!condition()) {
    if (Clock::now() > give_up) FAIL("waited in vain");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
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

std::string output_of(const std::vector<std::string>& arguments) {
  const Finished finished = gemmsmith(arguments);
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  return finished.out;
}

void check_refusal(const std::vector<std::string>& arguments, const std::string& message) {
  const Finished finished = gemmsmith(arguments);
  CHECK_THAT(finished.err, mentions(message));
  CHECK(finished.status == 2);
  CHECK(finished.out.empty());
}

std::string cpu_device() {
  const std::vector<Device> devices = take_inventory(local_worker()).devices;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].is_cpu()) return std::to_string(i);
  }
  throw Failure("the tests need an OpenCL CPU device: install pocl-opencl-icd");
}

std::vector<Record> records_of(std::string_view csv) {
  const std::vector<CsvRow> rows = read_csv(csv, ',');
  std::vector<Record> records;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    Record& record = records.emplace_back();
    for (std::size_t i = 0; i < rows[0].fields.size(); ++i) record[rows[0].fields[i]] = rows[row].fields.at(i);
  }
  return records;
}

std::vector<Record> exported(const std::string& database, bool with_baseline) {
  const Finished finished = gemmsmith({"export", "--db", database});
  if (finished.status != 0) throw Failure("{}", finished.err);
  std::vector<Record> records = records_of(finished.out);
  std::erase_if(records, [&](const Record& each) { return !with_baseline && each.at("family") == "clblast_stock"; });
  return records;
}

}  // namespace gemmsmith::testing
