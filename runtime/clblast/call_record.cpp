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
  for (const auto& [problem, count] : counts) {
    *text += fmt::format("{},{},{},{},{},{:d},{:d},0,{}\n", problem.m, problem.n, problem.k, problem.b,
                         name_of(problem.dtype), problem.trans_a, problem.trans_b, count);
  }
  if (std::fputs(text->c_str(), file.get()) < 0 || std::fflush(file.get()) != 0) throw failure();
  return path;
}

}  // namespace gemmsmith::runtime
