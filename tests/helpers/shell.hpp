// Scratch folders, and running programs as a user would.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace gemmsmith::testing {

/// Removed at the end. Its name has a space and an accent, as users' folders do.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] std::string operator/(const std::string& name) const { return folder_ / name; }
  /// Writes a file, and returns its path.
  std::string add(const std::string& name, std::string_view content);

 private:
  std::filesystem::path folder_;
};

struct Finished {
  int status;
  std::string out, err;
};

/// A program in the background. It is killed at the end.
class Running {
 public:
  explicit Running(const std::vector<std::string>& command);
  ~Running();
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  void send(int signal) const;
  [[nodiscard]] std::string errors_so_far() const;
  /// The status is -1 if a signal ended it.
  Finished wait();

 private:
  Scratch scratch_;
  pid_t pid_ = -1;
};

Finished run_program(const std::vector<std::string>& command);

/// Fails the test if that takes minutes.
void wait_until(const std::function<bool()>& condition);

/// Builds C++14 with strict warnings, and returns the program's output. Undefined behaviour, such as an overflow, stops
/// it.
std::string compile_and_run(const std::string& compiler, Scratch& scratch, const std::string& source,
                            const std::string& argument = "");

std::string built_program(const std::string& name);
Finished gemmsmith(std::vector<std::string> arguments);
/// Of a gemmsmith that must succeed.
std::string output_of(const std::vector<std::string>& arguments);
/// That gemmsmith takes it for bad input.
void check_refusal(const std::vector<std::string>& arguments, const std::string& message);

/// The --device value for the CPU. Kernels that hang or crash must never run on a GPU.
std::string cpu_device();

using Record = std::map<std::string, std::string>;
std::vector<Record> records_of(std::string_view csv);
/// The rows of `gemmsmith export`, less the baseline's unless `with_baseline`.
std::vector<Record> exported(const std::string& database, bool with_baseline = false);

}  // namespace gemmsmith::testing
