#include "database/import/clblast_json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/json_field.hpp"
#include "workloads/table/fields.hpp"

namespace gemmsmith {
namespace {

/// The tuner writes the numbers of its header as strings.
std::int64_t number_in(const JsonField& field, std::int64_t min = 1) {
  const std::string text = field.json().is_string() ? field.string() : json_text(field.json());
  return located(field.path(), [&] { return parse_whole(text, min, kMaxDimension); });
}

/// Not `clblast`, whose times are of the whole call.
std::string family_in(const JsonField& field) {
  const std::string name = field.string();
  if (name.starts_with("xgemm_direct")) return "clblast_xgemm_direct";
  if (name.starts_with("xgemm")) return "clblast_xgemm";
  field.fail(fmt::format("the times of '{}' are {}; import the files clblast_xgemm_*.json", name,
                         name == "gemm_routine" ? "scores and not durations" : "not those of a GEMM"));
}

DataType dtype_in(const JsonField& field) {
  const std::int64_t precision = number_in(field);
  if (precision != 32 && precision != 16) field.fail("only 32 and 16 have a data type here");
  return precision == 32 ? DataType::f32 : DataType::f16_acc16;
}

Device device_in(const JsonField& root) {
  Device device = undescribed_device(root["device"].string());
  if (const auto vendor = root.find("device_vendor")) device.vendor = vendor->string();
  if (const auto platform = root.find("platform_version")) device.driver = platform->string();
  if (const auto units = root.find("device_compute_units")) device.compute_units = number_in(*units, 0);
  if (const auto type = root.find("device_type")) device.type = type->string() == "CPU" ? "cpu" : "gpu";
  // For an Adreno, that is CL_DEVICE_OPENCL_C_VERSION.
  if (const auto architecture = root.find("clblast_device_architecture")) device.c_version = architecture->string();
  complete_identity(device);
  return device;
}

}  // namespace

ImportedRun parse_clblast_json(std::string_view text) {
  const Json document = parse_json(text);
  if (!document.contains("kernel_family")) {
    throw InputError("is JSON, but not from one of CLBlast's tuners, or from Kernel Tuner");
  }
  const JsonField root(document);
  Family family;
  family.name = family_in(root["kernel_family"]);
  family.revision = kImportedRevision;

  Timings timings{device_in(root), dtype_in(root["precision"]), {{family.name, family}}};
  timings.shapes = {{{number_in(root["arg_m"]), number_in(root["arg_n"]), number_in(root["arg_k"]), 1, timings.dtype}}};
  for (const JsonField& result : root["results"].items()) {
    ParameterValues parameters;
    for (const JsonField& parameter : result["parameters"].members()) {
      if (parameter.key() != "PRECISION") parameters.emplace_back(parameter.key(), number_in(parameter, 0));
    }
    std::sort(parameters.begin(), parameters.end());
    const double time_ms = result["time"].json().is_null() ? 0 : result["time"].number();
    timings.attempts.push_back(attempt_of(0, timings.configs.size(), 1000 * time_ms));
    timings.configs.push_back(make_config(family.name, std::move(parameters)));
  }
  if (timings.attempts.empty()) root["results"].fail("is empty");
  return {std::move(timings)};
}

}  // namespace gemmsmith
