#include "workloads/blas_log.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "database/shape_table.hpp"
#include "support/csv.hpp"
#include "support/error.hpp"
#include "workloads/blas_call.hpp"

namespace gemmsmith {
namespace {

/// A backslash at the end of a line continues it, as in a shell.
void for_each_call(std::string_view text, const std::function<void(const BlasCall&)>& visit) {
  std::string command;
  std::size_t number = 0;
  std::size_t first_number = 1;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    if (command.empty()) first_number = number;
    command += line;
    if (line.ends_with('\\')) {
      command.back() = ' ';
      continue;
    }
    located(fmt::format("line {}", first_number), [&] {
      if (const auto call = parse_blas_call(command)) visit(*call);
    });
    command.clear();
  }
  if (!command.empty() && parse_blas_call(command)) throw InputError("line {}: the command never ends", first_number);
}

std::optional<DataType> our_type(const std::string& type) {
  static const std::map<std::string, DataType> types{
      {"float", DataType::f32},     {"tf32", DataType::f32},   {"f32_r", DataType::f32}, {"s", DataType::f32},
      {"Half", DataType::f16},      {"f16_r", DataType::f16},  {"h", DataType::f16},     {"i8_r", DataType::qsymm8},
      {"BFloat16", DataType::bf16}, {"bf16_r", DataType::bf16}};
  const auto found = types.find(type);
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

/// A column-major matrix is its own transpose in rows, and C' = B' * A'. Batches are usually attention, which has no
/// weights.
Problem row_major(const Problem& p, DataType dtype) {
  return {p.n, p.m, p.k, p.b, dtype, p.trans_b, p.trans_a, p.b == 1};
}

std::string calls_text(const std::map<std::string, std::int64_t>& calls) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : calls) parts.push_back(fmt::format("{:.40} ({})", name, count));
  return fmt::format("{}", fmt::join(parts, ", "));
}

class LogReader {
 public:
  explicit LogReader(const std::vector<DataType>& dtypes) : dtypes_(dtypes) {}

  void add(const BlasCall& call) {
    if (call.gemms.empty()) other_routines_[call.routine] += call.count;
    for (const Problem& gemm : call.gemms) {
      if (std::min({gemm.m, gemm.n, gemm.k, gemm.b}) == 0) continue;  // legal in BLAS, and no work
      const std::optional<DataType> own = our_type(call.type);
      if (!own) other_types_[call.type] += call.count;
      for (const DataType dtype : own ? std::vector{*own} : dtypes_) {
        const auto [entry, is_new] = places_.emplace(row_major(gemm, dtype), shapes_.size());
        if (is_new) shapes_.push_back({entry->first, 0, call.routine});
        shapes_[entry->second].count += call.count;
      }
      if (shapes_.size() > kMaxShapes) throw InputError("more than the limit of {} different shapes", kMaxShapes);
    }
  }

  [[nodiscard]] Workload workload() const {
    if (shapes_.empty()) throw InputError("this log has no GEMM");
    Workload workload{shapes_};
    if (!other_routines_.empty()) {
      workload.notes.push_back("calls that are no GEMM are left out: " + calls_text(other_routines_));
    }
    if (!other_types_.empty()) {
      workload.notes.push_back(fmt::format("calls in types that gemmsmith lacks count as {}, which --dtype changes: {}",
                                           name_of(dtypes_.front()), calls_text(other_types_)));
    }
    return workload;
  }

 private:
  const std::vector<DataType>& dtypes_;
  std::vector<Shape> shapes_;
  std::map<Problem, std::size_t> places_;
  std::map<std::string, std::int64_t> other_routines_, other_types_;
};

}  // namespace

std::optional<std::size_t> first_blas_call(std::string_view text) {
  const std::vector<std::string_view> lines = lines_of(text);
  const auto call = std::ranges::find_if(lines, [](std::string_view line) {
    try {
      return parse_blas_call(line).has_value();
    } catch (const InputError&) {
      return true;
    }
  });
  return call != lines.end() ? std::optional(to_size(call - lines.begin()) + 1) : std::nullopt;
}

Workload parse_blas_log(std::string_view text, const std::vector<DataType>& dtypes) {
  LogReader reader(dtypes);
  for_each_call(text, [&](const BlasCall& call) { reader.add(call); });
  return reader.workload();
}

}  // namespace gemmsmith
