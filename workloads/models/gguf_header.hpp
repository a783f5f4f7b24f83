// What a GGUF file says before its weights: settings, and the name, sizes and type of each tensor.
#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <string>
#include <vector>

namespace gemmsmith {

struct GgufTensor {
  std::string name;
  std::vector<std::int64_t> sizes;  ///< the one that varies fastest is first
  std::uint32_t type;
};

struct GgufHeader {
  std::map<std::string, std::vector<std::int64_t>> integers;  ///< one, or one for each layer
  std::string architecture;
  std::vector<GgufTensor> tensors;

  /// Adds what a file has, or a part of a model that is split. Throws an InputError if it is cut short or damaged.
  void read(std::istream& file);
};

}  // namespace gemmsmith
