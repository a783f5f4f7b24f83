#include "tuner/search/shard.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "support/error.hpp"

namespace gemmsmith {

Shard Shard::parse(std::string_view text) {
  const auto read = [](std::string_view digits, std::size_t& value) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc() && end == digits.data() + digits.size();
  };
  const std::size_t slash = text.find('/');
  Shard shard;
  if (slash == std::string_view::npos || !read(text.substr(0, slash), shard.index) ||
      !read(text.substr(slash + 1), shard.count) || shard.count == 0 || shard.index > shard.count) {
    throw InputError("'{}' is not a shard such as 2/4", text);
  }
  return {shard.index % shard.count, shard.count};
}

std::vector<Shape> Shard::share_of(std::vector<Shape> shapes) const {
  if (count == 1) return shapes;
  std::ranges::sort(shapes, {}, [](const Shape& shape) {
    return std::tuple(shape.problem.dtype, shape.problem.flops(), shape.problem);
  });
  std::vector<Shape> share;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    if (i % count == index) share.push_back(shapes[i]);
  }
  return share;
}

}  // namespace gemmsmith
