// A set of problems that is too large to list, from which shapes are drawn at random.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/device.hpp"
#include "core/problem.hpp"
#include "support/random.hpp"

namespace gemmsmith {

class Domain {
 public:
  /// The multiples of `step` from `first` to `last`.
  struct Multiples {
    std::int64_t first, last, step = 1;
  };

  /// "any": the products of inference and of BLAS calls, up to a size that suits the device.
  Domain() = default;
  /// From "any", or from fields that vary independently, as in "m=1..2048 n=64..4096:64 k=768,3072 trans_b=0,1".
  /// A size may repeat an earlier one or a multiple of it, as in "n=m" or "m=3*n", and semicolons join several such
  /// parts, which are equally likely. Throws an InputError that names the field.
  explicit Domain(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }

  /// Different problems, none of them `known`, and all of them wanted. There are fewer than `count` only if the domain
  /// has hardly more.
  [[nodiscard]] std::vector<Problem> draw(std::size_t count, DataType dtype, const Device& device, Random& random,
                                          std::set<Problem> known = {},
                                          const std::function<bool(const Problem&)>& is_wanted = {}) const;

 private:
  struct Part {
    std::map<std::string, std::vector<Multiples>> fields;
    std::map<std::string, std::pair<std::int64_t, std::string>> repeats;  ///< for a size: so many times which other

    void add_field(std::string_view field);
    [[nodiscard]] Problem draw(Random& random) const;
  };

  std::string text_ = "any";
  std::vector<Part> parts_;  ///< none for "any"
};

}  // namespace gemmsmith
