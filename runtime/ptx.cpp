#include "runtime/ptx.hpp"

#include <algorithm>

#include "runtime/program_cache.hpp"

namespace gemmsmith {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::size_t kNowhere = std::string::npos;

/// The next `text` from `from` on that is not in a comment.
std::size_t find_in_code(const std::string& ptx, std::string_view text, std::size_t from) {
  for (std::size_t at = from; at < ptx.size(); ++at) {
    const std::string_view rest = std::string_view(ptx).substr(at);
    if (rest.starts_with(text)) return at;
    if (rest.starts_with("//")) at = std::min(ptx.find('\n', at), ptx.size());
    if (rest.starts_with("/*")) at = std::min(ptx.find("*/", at + 2), ptx.size()) + 1;
  }
  return kNowhere;
}

/// `after` is the end of the directive .target.
void set_target(std::string& ptx, std::size_t after, const std::string& target) {
  const std::size_t start = std::min(ptx.find_first_not_of(kBlanks, after), ptx.size());
  if (ptx.compare(start, 3, "sm_") != 0) throw BuildFailure("the driver's PTX does not start its targets with sm_");
  const std::size_t end = std::min(ptx.find_first_of(", \t\r\n", start), ptx.size());
  ptx.replace(start, end - start, target);
}

/// Returns how many there were.
std::size_t uncover_lines(std::string& ptx, const std::string& target) {
  std::size_t count = 0;
  for (std::size_t at = ptx.find("//"); at != kNowhere; at = ptx.find("//", at + 1)) {
    const std::size_t word = std::min(ptx.find_first_not_of(" \t", at + 2), ptx.size());
    const std::size_t end = std::min(ptx.find_first_of(kBlanks, word), ptx.size());
    if (ptx.compare(word, end - word, target) != 0) continue;
    ptx.erase(at, std::min(ptx.find_first_not_of(" \t", end), ptx.size()) - at);
    ++count;
  }
  return count;
}

void limit_registers(std::string& ptx, std::int64_t registers) {
  std::size_t entry = find_in_code(ptx, ".entry", 0);
  if (entry == kNowhere) throw BuildFailure("the driver's PTX has no .entry whose registers could be limited");
  while (entry != kNowhere) {
    const std::size_t body = find_in_code(ptx, "{", entry);
    if (body == kNowhere) throw BuildFailure("an .entry of the driver's PTX has no body");
    ptx.insert(body, fmt::format("{}.maxnreg {}\n", ptx[body - 1] == '\n' ? "" : "\n", registers));
    entry = find_in_code(ptx, ".entry", body);
  }
}

}  // namespace

std::string edit_ptx(std::string ptx, const ProgramSpec& spec) {
  constexpr std::string_view kTarget = ".target";
  const std::size_t target = find_in_code(ptx, kTarget, 0);
  if (target == kNowhere) throw BuildFailure("the driver's binary is not PTX");
  if (!spec.ptx_target.empty()) {
    set_target(ptx, target + kTarget.size(), spec.ptx_target);
    const std::string marker = fmt::format("//{} ", spec.ptx_target);
    if (uncover_lines(ptx, spec.ptx_target) == 0 && spec.source.find(marker) != kNowhere) {
      throw BuildFailure("the driver's PTX has lost the instructions that the source hides behind '{}'", marker);
    }
  }
  if (spec.max_registers > 0) limit_registers(ptx, spec.max_registers);
  return ptx;
}

}  // namespace gemmsmith
