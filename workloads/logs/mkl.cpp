// Intel MKL's verbose mode, which prints a call's arguments in the order of Fortran: "MKL_VERBOSE
// SGEMM(T,N,3072,2,...".

#include <map>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/logs/call.hpp"

namespace gemmsmith {

std::optional<LoggedCall> parse_mkl_verbose(std::string_view line) {
  constexpr std::string_view kMark = "MKL_VERBOSE ";
  const std::size_t start = line.find(kMark);
  if (start == std::string_view::npos) return std::nullopt;
  line.remove_prefix(start + kMark.size());
  const std::size_t open = line.find_first_of("( ");
  if (open == std::string_view::npos || line[open] != '(' || line.starts_with("Intel")) {
    return std::nullopt;  // its banner
  }

  LoggedCall call{std::string(line.substr(0, open))};
  std::string_view name = call.routine;
  if (name.ends_with("_64")) name.remove_suffix(3);
  const bool is_strided = name.ends_with("_BATCH_STRIDED");
  const bool is_grouped = name.ends_with("_BATCH");
  name = name.substr(0, std::min(name.rfind("_BATCH"), name.rfind("_COMPUTE")));
  static const std::map<std::string_view, const char*> types{
      {"SGEMM", "f32"},          {"DGEMM", "double"},          {"HGEMM", "f16"},
      {"GEMM_F16F16F32", "f16"}, {"GEMM_BF16BF16F32", "bf16"}, {"GEMM_S8U8S32", "u8s8_per_channel"}};
  if (!types.contains(name)) return call;
  call.type = types.at(name);

  if (line.find(')', open) == std::string_view::npos) throw InputError("{} ends inside its arguments", call.routine);
  const std::vector<std::string_view> arguments = split(line.substr(open), "(,)");
  const std::size_t sizes = name == "GEMM_S8U8S32" ? 3 : 2;  // after the kind of its offsets
  const std::size_t batches = is_strided ? 16 : is_grouped ? 14 : 0;
  if (arguments.size() <= std::max<std::size_t>(batches, 11)) {
    throw InputError("{} has too few arguments", call.routine);
  }
  if (is_grouped && arguments[batches - 1] != "1") return call;  // the line cannot hold the sizes of several groups
  const auto is_in_rows = [](std::string_view letter) { return letter != "P" && is_transposed(letter); };  // packed
  call.gemms = {{.m = logged_size("m", arguments[sizes]),
                 .n = logged_size("n", arguments[sizes + 1]),
                 .k = logged_size("k", arguments[sizes + 2]),
                 .b = batches > 0 ? logged_size("batch", arguments[batches]) : 1,
                 .a_in_rows = is_in_rows(arguments[0]),
                 .b_in_rows = is_in_rows(arguments[1]),
                 .shares_a = is_strided && arguments[8] == "0"}};
  return call;
}

}  // namespace gemmsmith
