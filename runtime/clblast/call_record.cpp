#include "runtime/clblast/call_record.hpp"

#include <sys/file.h>

#include <cstdio>
#include <memory>

#include "core/size_headings.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace gemmsmith::runtime {
namespace {

constexpr std::string_view kHeader = "m,n,k,b,dtype,trans_a,trans_b,rhs_constant,count";

/// What has to come between `old` and our rows. Nothing if `old` is no shapes file.
std::optional<std::string> lead_in(std::string_view old) {
  std::vector<std::string_view> lines = split(old, "\r\n");
  std::erase_if(lines, [](std::string_view line) { return trimmed(line).empty() || trimmed(line).starts_with('#'); });
  const auto header = std::find_if(lines.rbegin(), lines.rend(), has_size_headings);
  const bool has_header = header != lines.rend();
  const bool is_table = has_header || lines.empty() ||
                        lines.front().find_first_not_of("0123456789.,; \t\xEF\xBB\xBF") == std::string_view::npos;
  if (!is_table || old.find('\0') != std::string_view::npos) return std::nullopt;
  const std::string line_break = old.empty() || old.ends_with('\n') ? "" : "\n";
  return has_header && *header == kHeader ? line_break : fmt::format("{}{}\n", line_break, kHeader);
}

/// With `last`, the size `varying` is a range from the problem's own up to that.
std::string row_of(const Problem& problem, std::size_t count, std::int64_t Problem::*varying = nullptr,
                   std::int64_t last = 0) {
  std::string row;
  for (std::int64_t Problem::*size : {&Problem::m, &Problem::n, &Problem::k}) {
    row += size == varying ? fmt::format("{}..{},", problem.*size, last) : fmt::format("{},", problem.*size);
  }
  return fmt::format("{}{},{},{:d},{:d},0,{}\n", row, problem.b, name_of(problem.dtype), problem.trans_a,
                     problem.trans_b, count);
}

/// Many calls that differ in one size alone are a range, whose count is their mean.
std::string rows_of(std::map<Problem, std::size_t> counts) {
  constexpr std::size_t kFewestLengths = 5;
  std::string rows;
  for (std::int64_t Problem::*size : {&Problem::m, &Problem::n, &Problem::k}) {
    std::map<Problem, std::vector<Problem>> alike;
    for (const auto& entry : counts) {
      Problem rest = entry.first;
      rest.*size = 0;
      alike[rest].push_back(entry.first);
    }
    for (const auto& [rest, problems] : alike) {
      if (problems.size() < kFewestLengths) continue;
      std::size_t calls = 0;
      for (const Problem& problem : problems) calls += counts.extract(problem).mapped();
      rows += row_of(problems.front(), (calls + problems.size() / 2) / problems.size(), size, problems.back().*size);
    }
  }
  for (const auto& [problem, count] : counts) rows += row_of(problem, count);
  return rows;
}

}  // namespace

std::filesystem::path record_calls(const std::filesystem::path& path, const std::map<Problem, std::size_t>& counts) {
  constexpr std::size_t kLimitMib = 1024;
  const auto failure = [&] {
    return Failure("cannot write {}: {}", path.string(), std::generic_category().message(errno));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "abe"), std::fclose);
  if (file == nullptr) throw failure();
  flock(fileno(file.get()), LOCK_EX);
  std::optional<std::string> text = lead_in(std::filesystem::is_regular_file(path) ? read_file(path, kLimitMib) : "");
  if (!text) return record_calls(path.string() + ".csv", counts);
  *text += rows_of(counts);
  if (std::fputs(text->c_str(), file.get()) < 0 || std::fflush(file.get()) != 0) throw failure();
  return path;
}

}  // namespace gemmsmith::runtime
