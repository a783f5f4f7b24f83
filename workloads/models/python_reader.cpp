#include "workloads/models/python_reader.hpp"

#include <cstdlib>

#include "support/error.hpp"
#include "support/process.hpp"

namespace gemmsmith {

PythonReader::PythonReader(std::span<const EmbeddedFile> package) {
  std::string name = std::filesystem::temp_directory_path() / "gemmsmith-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Failure("cannot make {}: {}", name, std::generic_category().message(errno));
  }
  folder_ = name;
  make_folder(folder_ / "reader");
  for (const EmbeddedFile& file : package) write_file(folder_ / "reader" / file.path, file.content);
  write_file(folder_ / "__main__.py", "from reader.__main__ import main\nmain()\n");
}

PythonReader::~PythonReader() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

PythonReader::Result PythonReader::run(const std::vector<std::string>& arguments) const {
  constexpr int kLacksPackage = 3;
  const auto has_run = [](const Result& result) { return result.status >= 0 && result.status != kLacksPackage; };
  const auto run_with = [&](const char* python) {
    std::vector<std::string> command{python, folder_};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const int status = run_to_files(command, folder_ / "output", folder_ / "messages");
    return Result{status, read_file(folder_ / "output"), read_file(folder_ / "messages")};
  };
  Result first = run_with("python3");
  if (has_run(first)) return first;
  // A distribution's packages are for the system's Python, which need not be the first in PATH.
  Result second = run_with("/usr/bin/python3");
  return has_run(second) ? second : first;
}

}  // namespace gemmsmith
