#include "core/data_type.hpp"

#include <vector>

#include "support/error.hpp"

namespace gemmsmith {

DataType parse_data_type(std::string_view name) {
  std::vector<std::string_view> names;
  for (const DataTypeInfo& known : kDataTypes) {
    if (known.name == name) return known.type;
    names.push_back(known.name);
  }
  throw InputError("unknown data type '{}'; use one of {}", name, fmt::join(names, ", "));
}

}  // namespace gemmsmith
