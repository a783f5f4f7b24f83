#include "runtime/ptx.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "runtime/program_cache.hpp"

namespace gemmsmith {

std::string edit_ptx(const std::string& ptx, const ProgramSpec& spec) {
  constexpr std::string_view kTarget = ".target ";
  if (ptx.find(kTarget) == std::string::npos) throw BuildFailure("the driver's binary is not PTX");
  const std::string marker = fmt::format("//{} ", spec.ptx_target);
  std::istringstream lines(ptx);
  std::string edited;
  bool is_before_body = false;
  for (std::string line; std::getline(lines, line);) {
    is_before_body = is_before_body || line.starts_with(".entry ");
    if (line == "{" && std::exchange(is_before_body, false) && spec.max_registers > 0) {
      edited += fmt::format(".maxnreg {}\n", spec.max_registers);
    }
    if (!spec.ptx_target.empty() && line.starts_with(kTarget)) {
      line.replace(kTarget.size(), std::min(line.find(','), line.size()) - kTarget.size(), spec.ptx_target);
    }
    if (const std::size_t at = line.find(marker); !spec.ptx_target.empty() && at != std::string::npos) {
      line.erase(at, marker.size());
    }
    edited += lines.eof() ? line : line + '\n';
  }
  return edited;
}

}  // namespace gemmsmith
