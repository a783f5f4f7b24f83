#include "workloads/models/gguf_header.hpp"

#include <algorithm>
#include <array>

#include "core/problem.hpp"
#include "support/error.hpp"
#include "workloads/models/transformer.hpp"

namespace gemmsmith {
namespace {

class GgufInput {
 public:
  explicit GgufInput(std::istream& file) : file_(file) {}

  /// Little-endian.
  std::uint64_t number(std::size_t size) {
    const std::string text = bytes(size);
    std::uint64_t value = 0;
    for (std::size_t i = size; i-- > 0;) value = value << 8 | static_cast<unsigned char>(text[i]);
    return value;
  }

  std::uint64_t count(std::size_t size, std::uint64_t most, std::string_view what) {
    const std::uint64_t value = number(size);
    if (value > most) throw InputError("is damaged, or has more than the limit of {} {}", most, what);
    return value;
  }

  std::string name() { return bytes(count(8, 1024, "bytes in a name")); }

  /// Passes over any value, and gives an integer or a flag, or as many of a list of them as there can be layers.
  std::vector<std::int64_t> value(std::uint64_t type, int depth = 0) {
    constexpr std::array<std::size_t, 13> kSizes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    if (type >= kSizes.size() || depth > 4) throw InputError("is damaged: a setting has an unknown type");
    std::vector<std::int64_t> result;
    if (type == kString) {
      const auto size = static_cast<std::streamsize>(count(8, 1 << 30, "bytes in a text"));
      if (file_.ignore(size).gcount() != size) fail_as_short();
    } else if (type == kArray) {
      const std::uint64_t of_elements = number(4);
      for (auto left = count(8, 1 << 26, "values in a list"); left > 0; --left) {
        const std::vector<std::int64_t> element = value(of_elements, depth + 1);
        if (!element.empty() && std::ssize(result) < kMaxLayers) result.push_back(element.front());
      }
    } else if (const std::uint64_t bits = number(kSizes[type]); type != kFloat && type != kDouble) {
      result = {static_cast<std::int64_t>(std::min<std::uint64_t>(bits, kMaxModelSize))};
    }
    return result;
  }

  std::string bytes(std::size_t size) {
    std::string text(size, '\0');
    if (!file_.read(text.data(), std::ssize(text))) fail_as_short();
    return text;
  }

  static constexpr std::uint64_t kFloat = 6, kString = 8, kArray = 9, kDouble = 12;

 private:
  [[noreturn]] static void fail_as_short() { throw InputError("ends inside its GGUF header; download it again"); }

  std::istream& file_;
};

}  // namespace

void GgufHeader::read(std::istream& file) {
  constexpr std::uint64_t kMostEntries = 100'000;
  GgufInput input(file);
  if (input.bytes(4) != "GGUF") throw InputError("is not GGUF, or is a pipe where a file is needed");
  if (const std::uint64_t version = input.number(4); version != 2 && version != 3) {
    throw InputError("is not little-endian GGUF of version 2 or 3");
  }
  const std::uint64_t tensor_count = input.count(8, kMostEntries - tensors.size(), "tensors");
  for (auto left = input.count(8, kMostEntries, "settings"); left > 0; --left) {
    const std::string key = input.name();
    const std::uint64_t type = input.number(4);
    if (key == "general.architecture" && type == GgufInput::kString) {
      architecture = input.name();
    } else if (auto values = input.value(type); !values.empty()) {
      integers.emplace(key, std::move(values));
    }
  }
  for (std::uint64_t i = 0; i < tensor_count; ++i) {
    GgufTensor& tensor = tensors.emplace_back(GgufTensor{input.name(), {}, 0});
    for (auto left = input.count(4, 4, "dimensions in a tensor"); left > 0; --left) {
      tensor.sizes.push_back(static_cast<std::int64_t>(input.count(8, kMaxDimension, "elements in a dimension")));
    }
    tensor.type = static_cast<std::uint32_t>(input.number(4));
    input.number(8);  // where its data lies
  }
}

}  // namespace gemmsmith
