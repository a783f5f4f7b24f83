#include "core/data_type.hpp"

#include <map>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"

namespace gemmsmith {

std::optional<DataType> find_data_type(std::string_view name) {
  static const auto types = [] {
    std::map<std::string_view, DataType> all;
    for (const DataTypeInfo& known : kDataTypes) all.emplace(known.name, known.type);
    for (const auto& [type, names] : {std::pair{DataType::f32, "fp32 float32 float single s tf32 f32_r fp32_r r_32f"},
                                      {DataType::f16, "fp16 float16 half h f16_r fp16_r r_16f"},
                                      {DataType::bf16, "bfloat16 bf16_r r_16bf"},
                                      {DataType::qsymm8, "int8 i8 s8 i8_r r_8i"},
                                      {DataType::qasymm8, "uint8 u8 u8_r r_8u"}}) {
      for (const std::string_view other : split(names, " ")) all.emplace(other, type);
    }
    return all;
  }();
  const auto found = types.find(lower_case(std::string(name.substr(name.starts_with("torch.") ? 6 : 0))));
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

DataType parse_data_type(std::string_view name) {
  if (const auto type = find_data_type(name)) return *type;
  std::vector<std::string_view> names;
  for (const DataTypeInfo& known : kDataTypes) names.push_back(known.name);
  throw InputError("unknown data type '{:.40}'; use one of {}", name, fmt::join(names, ", "));
}

}  // namespace gemmsmith
