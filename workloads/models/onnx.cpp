#include "workloads/models/onnx.hpp"

#include <cstdlib>

#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_onnx_reader();

namespace {

/// The package in a temporary folder, which Python can run.
class UnpackedReader {
 public:
  UnpackedReader() {
    std::string name = std::filesystem::temp_directory_path() / "gemmsmith-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw Failure("cannot make {}: {}", name, std::generic_category().message(errno));
    }
    folder_ = name;
    make_folder(folder_ / "onnx_reader");
    for (const EmbeddedFile& file : embedded_onnx_reader()) {
      write_file(folder_ / "onnx_reader" / file.path, file.content);
    }
    write_file(folder_ / "__main__.py", "from onnx_reader.__main__ import main\nmain()\n");
  }
  ~UnpackedReader() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }
  UnpackedReader(const UnpackedReader&) = delete;
  UnpackedReader& operator=(const UnpackedReader&) = delete;

  struct Result {
    int status;
    std::string shapes, messages;
  };

  [[nodiscard]] Result run(const std::string& python, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {python, folder_});
    const int status = run_to_files(arguments, folder_ / "shapes", folder_ / "messages");
    return {status, read_file(folder_ / "shapes"), read_file(folder_ / "messages")};
  }

 private:
  std::filesystem::path folder_;
};

std::vector<std::string> reader_arguments(const std::filesystem::path& path, const ModelOptions& options) {
  std::vector<std::string> arguments;
  for (const std::string& text : options.dims) arguments.push_back("--dim=" + text);
  for (const std::string& text : options.inputs) arguments.push_back("--input=" + text);
  for (const std::string& text : options.values) arguments.push_back("--value=" + text);
  if (options.profiles) arguments.emplace_back("--profile");
  arguments.insert(arguments.end(), {"--", path});
  return arguments;
}

}  // namespace

Workload onnx_shapes(const std::filesystem::path& path, const ModelOptions& options) {
  constexpr int kLacksPackage = 3;
  const auto has_run = [](int status) { return status >= 0 && status != kLacksPackage; };
  const UnpackedReader reader;
  UnpackedReader::Result result = reader.run("python3", reader_arguments(path, options));
  // A distribution's packages are for the system's Python, which need not be the first in PATH.
  if (!has_run(result.status)) {
    if (auto other = reader.run("/usr/bin/python3", reader_arguments(path, options)); has_run(other.status)) {
      result = other;
    }
  }
  std::vector<std::string> notes;
  for (std::string_view line : split(result.messages, "\n")) {
    for (const std::string& prefix : {std::string("warning: "), path.string() + ": "}) {
      if (line.starts_with(prefix)) line.remove_prefix(prefix.size());
    }
    notes.emplace_back(line);
  }
  if (result.status < 0 && notes.empty()) {
    throw InputError("an ONNX model needs Python, which is missing or was killed: apt install python3-onnx");
  }
  if (result.status != 0) throw InputError("{}", fmt::join(notes, "\n"));
  LineReader lines = LineReader::of_text(result.shapes);
  return {read_shapes_csv(lines, {DataType::f32}).shapes, notes};
}

}  // namespace gemmsmith
