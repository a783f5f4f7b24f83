#include "core/precompiled.hpp"

#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace gemmsmith {

// The digest of the rest follows this line, because drivers crash on damaged binaries. The rest is CBOR.
constexpr std::string_view kPrecompiledHeading = "gemmsmith programs 1\n";

std::string precompiled_file(const Precompiled& programs) {
  Json binaries = Json::object();
  for (const auto& [key, binary] : programs.binaries) binaries[key] = Json::binary({binary.begin(), binary.end()});
  std::string body;
  Json::to_cbor({{"driver", programs.driver},
                 {"kernels", programs.kernels},
                 {"binaries", binaries},
                 {"checked", programs.checked}},
                body);
  return fmt::format("{}{}{}", kPrecompiledHeading, digest(body), body);
}

Precompiled parse_precompiled(std::string_view file) try {
  if (!file.starts_with(kPrecompiledHeading)) throw InputError("not a file from this release's `gemmsmith precompile`");
  file.remove_prefix(kPrecompiledHeading.size());
  const std::string_view body = file.substr(std::min(digest("").size(), file.size()));
  if (!file.starts_with(digest(body))) throw InputError("damaged or cut short; run `gemmsmith precompile` again");
  const Json json = Json::from_cbor(body);
  Precompiled programs{json.at("driver"), json.at("kernels"), {}, json.value("checked", std::set<std::string>())};
  for (const auto& [key, binary] : json.at("binaries").items()) {
    programs.binaries[key].assign(binary.get_binary().begin(), binary.get_binary().end());
  }
  return programs;
} catch (const Json::exception& error) {
  throw InputError("{}", json_problem(error));
}

}  // namespace gemmsmith
