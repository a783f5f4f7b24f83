// Prints what would be built for a device, for kernel_stats.py: a line of JSON for each configuration and data type.
// Standard input has {"device": {...}, "families": [...], "dtypes": [...], "kernels": [TEXT...], "epilogue": NAME or
// null, "family_dirs": [...]}. Without kernels, it takes the families' starting points.

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/epilogue.hpp"
#include "kernels/catalog.hpp"
#include "kernels/launch_plan.hpp"

namespace gemmsmith {
namespace {

std::vector<Config> wanted_configs(const Json& request, const Catalog& catalog, const Device& device, DataType dtype) {
  std::vector<Config> configs;
  for (const Json& text : request.at("kernels")) {
    configs.push_back(catalog.config_of(text.get<std::string>()));
  }
  if (!configs.empty()) return configs;
  for (const Json& name : request.at("families")) {
    std::ranges::copy(starts_for(catalog.at(name), device, dtype), std::back_inserter(configs));
  }
  return configs;
}

Problem wanted_problem(const Json& request, DataType dtype) {
  Problem problem{.m = 64, .n = 256, .k = 256, .dtype = dtype};
  if (request.at("epilogue").is_null()) return problem;
  problem.bias = problem.gate = problem.residual = true;
  problem.activation = parse_activation(request.at("epilogue").get<std::string>());
  problem.float_output = is_quantized(dtype);
  return problem;
}

void print_builds(const Json& request) {
  const Catalog catalog(request.at("family_dirs").get<std::vector<std::filesystem::path>>());
  const Device device = parse_device(request.at("device"));
  for (const Json& name : request.at("dtypes")) {
    const DataType dtype = parse_data_type(name.get<std::string>());
    for (const Config& config : wanted_configs(request, catalog, device, dtype)) {
      const Kernel kernel(catalog.at(config.family), config, device, dtype);
      if (kernel.unsupported_reason()) continue;
      Json line = {{"family", config.family}, {"dtype", name}, {"config", config.text}};
      for (const Launch& launch : make_plan(kernel, wanted_problem(request, dtype)).launches) {
        if (launch.reusable) continue;  // a constant B is packed once
        line["builds"].push_back(
            {{"kernel", launch.kernel}, {"source", launch.program.source}, {"options", launch.program.options}});
      }
      std::cout << json_text(line) << '\n';
    }
  }
}

}  // namespace
}  // namespace gemmsmith

int main() try { gemmsmith::print_builds(gemmsmith::Json::parse(std::cin)); } catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
