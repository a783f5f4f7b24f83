#include "workloads/workload.hpp"

#include <algorithm>

#include "core/epilogue.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "workloads/logs/log.hpp"
#include "workloads/models/model_shapes.hpp"
#include "workloads/shapes_csv.hpp"
#include "workloads/table/fields.hpp"
#include "workloads/table/table_start.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_workloads();

namespace {

std::string workload_name(const EmbeddedFile& file) { return std::filesystem::path(file.path).stem(); }

std::optional<LineReader> builtin_lines(const std::string& name) {
  for (const EmbeddedFile& file : embedded_workloads()) {
    if (workload_name(file) == name) return LineReader::of_text(file.content);
  }
  return std::nullopt;
}

Workload read_source(const std::string& source, const std::vector<DataType>& dtypes, const ModelOptions& model) {
  constexpr std::size_t kLimitMib = 1024;
  std::error_code ignored;
  const bool exists = std::filesystem::exists(source, ignored);
  const bool is_folder = std::filesystem::is_directory(source, ignored);
  // A folder of results may well be named after the workload.
  std::optional<LineReader> lines = !exists || is_folder ? builtin_lines(source) : std::nullopt;
  if (!lines) {
    if (!exists) {
      throw InputError("no such file, and no such built-in workload ({})", fmt::join(builtin_workloads(), ", "));
    }
    const std::filesystem::path path = is_folder ? model_file_in(source) : std::filesystem::path(source);
    lines.emplace(path, kLimitMib);
    if (auto workload = model_shapes(path, lines->head(), model, dtypes)) return std::move(*workload);
    refuse_archives(lines->head());
  }
  if (!model.dims.empty() || model.has_onnx_options()) {
    throw InputError("is no model, so --dim, --input, --value and --profile do not apply");
  }
  return read_table_or_log(*lines, dtypes.empty() ? std::vector{DataType::f32} : dtypes);
}

}  // namespace

std::vector<std::string> builtin_workloads() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_workloads()) names.push_back(workload_name(file));
  return names;
}

Workload read_table_or_log(LineReader& lines, const std::vector<DataType>& dtypes) {
  // A table may quote a call in a label, and a log may have a table of results after a call.
  const std::optional<TableStart> table = find_table(lines);
  if (!table || benchmark_with_header(table->header.fields) ||
      has_call_before(table->header.line, lines.head_lines())) {
    if (auto workload = read_log(lines, dtypes)) return std::move(*workload);
    if (table) throw InputError("there are no shapes under the header");
  }
  return read_shapes_csv(lines, dtypes);  // which says what is wrong with a text that is neither
}

Workload read_workload(const std::string& source, const std::vector<DataType>& dtypes, const ModelOptions& model) {
  Workload workload = located(source, [&] { return read_source(source, dtypes, model); });
  for (std::string& note : workload.notes) note = fmt::format("{}: {}", source, note);
  return workload;
}

std::optional<std::string> fit_epilogues_to_types(std::span<Shape> shapes) {
  std::optional<std::string> note;
  for (Shape& shape : shapes) {
    Problem& problem = shape.problem;
    if (has_impossible_epilogue(problem)) {
      note =
          fmt::format("{} has an activation, a gate or a residual only with float_output, so it is taken without them",
                      name_of(problem.dtype));
    }
    if (!is_quantized(problem.dtype)) problem.float_output = false;
    if (!has_epilogue(problem)) problem = without_epilogue(problem);
  }
  return note;
}

Problem parse_shape(std::string_view text) {
  const auto crosses = std::ranges::count(text, 'x') + std::ranges::count(text, 'X');
  if (crosses != 2 && crosses != 3) throw InputError("the shape '{}' is not MxNxK or MxNxKxB", text);
  std::vector<std::int64_t> sizes;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of("xX", start), text.size());
    sizes.push_back(located(fmt::format("the shape '{}' is not MxNxK or MxNxKxB", text),
                            [&] { return parse_whole(text.substr(start, end - start), 1, kMaxDimension); }));
    start = end + 1;
  }
  return {sizes[0], sizes[1], sizes[2], sizes.size() == 4 ? sizes[3] : 1};
}

}  // namespace gemmsmith
