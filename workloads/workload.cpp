#include "workloads/workload.hpp"

#include <algorithm>
#include <map>

#include "core/epilogue.hpp"
#include "database/shape_table.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "workloads/blas_log.hpp"
#include "workloads/shapes_csv.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_workloads();

namespace {

std::string workload_name(const EmbeddedFile& file) { return std::filesystem::path(file.path).stem(); }

std::string workload_text(const std::string& source) {
  std::error_code ignored;
  const bool exists = std::filesystem::exists(source, ignored);
  // A folder of results may well be named after the workload.
  if (!exists || std::filesystem::is_directory(source, ignored)) {
    for (const EmbeddedFile& file : embedded_workloads()) {
      if (workload_name(file) == source) return std::string(file.content);
    }
  }
  if (exists) return read_file(source);
  throw InputError("{}: no such file, and no such built-in workload ({})", source,
                   fmt::join(builtin_workloads(), ", "));
}

/// A table may quote a call in a label, and a log may have a table of results after a call.
bool has_table_before(std::size_t line, std::string_view text) {
  try {
    return ShapeTable(text).header().line < line;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::vector<std::string> builtin_workloads() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_workloads()) names.push_back(workload_name(file));
  return names;
}

Workload parse_workload(std::string_view text, const std::vector<DataType>& dtypes) {
  if (const auto call = first_blas_call(text); call && !has_table_before(*call, text)) {
    return parse_blas_log(text, dtypes);
  }
  return parse_shapes_csv(text, dtypes);
}

Workload read_workload(const std::string& source, const std::vector<DataType>& dtypes) {
  const std::string text = workload_text(source);
  Workload workload = located(source, [&] { return parse_workload(text, dtypes); });
  for (std::string& note : workload.notes) note = fmt::format("{}: {}", source, note);
  return workload;
}

std::optional<std::string> fit_epilogues_to_types(std::vector<Shape>& shapes) {
  std::optional<std::string> note;
  for (Shape& shape : shapes) {
    Problem& problem = shape.problem;
    if (has_impossible_epilogue(problem)) {
      note = fmt::format("{} has an activation or a residual only with float_output, so it is taken without them",
                         name_of(problem.dtype));
    }
    if (!is_quantized(problem.dtype)) problem.float_output = false;
    if (!has_epilogue(problem)) problem = without_epilogue(problem);
  }
  return note;
}

std::vector<Shape> merge_repeats(const std::vector<Shape>& shapes) {
  std::vector<Shape> merged;
  std::map<std::pair<Problem, std::optional<Lengths>>, std::size_t> index_of;
  for (const Shape& shape : shapes) {
    const auto [entry, is_new] = index_of.emplace(std::pair(shape.problem, shape.lengths), merged.size());
    if (is_new) {
      merged.push_back(shape);
    } else {
      merged[entry->second].count += shape.count;
    }
  }
  return merged;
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
