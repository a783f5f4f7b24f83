#include "workloads/models/onnx.hpp"

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/models/python_reader.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_onnx_reader();

namespace {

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
  const PythonReader::Result result = PythonReader(embedded_onnx_reader()).run(reader_arguments(path, options));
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
  LineReader lines = LineReader::of_text(result.output);
  return {read_shapes_csv(lines, {DataType::f32}).shapes, notes};
}

}  // namespace gemmsmith
