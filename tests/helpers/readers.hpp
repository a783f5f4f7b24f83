// The readers of files, on texts in memory.
#pragma once

#include <fmt/format.h>

#include "core/range.hpp"
#include "database/import/timing_csv.hpp"
#include "workloads/workload.hpp"

namespace gemmsmith::testing {

inline Workload workload_in(std::string_view text, const std::vector<DataType>& dtypes = {DataType::f32}) {
  LineReader lines = LineReader::of_text(text);
  return read_table_or_log(lines, dtypes);
}

inline std::vector<ImportedRun> runs_in(std::string_view text, DataType dtype = DataType::f32) {
  LineReader lines = LineReader::of_text(text);
  std::vector<ImportedRun> runs;
  read_timing_csv(lines, {.dtype = dtype},
                  [&](const auto& part) { runs.insert(runs.end(), part.begin(), part.end()); });
  return runs;
}

using Lines = std::vector<std::string>;

/// Each such as "2x3072x640 trans_b bias f16 *3".
inline Lines described(const Workload& workload) {
  Lines lines;
  for (const Shape& shape : workload.shapes) {
    lines.push_back(fmt::format("{} {} *{}", shape.lengths ? range_of(shape).text() : shape.problem.text(),
                                name_of(shape.problem.dtype), shape.count));
  }
  return lines;
}

}  // namespace gemmsmith::testing
