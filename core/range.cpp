#include "core/range.hpp"

#include <algorithm>
#include <set>

#include "support/error.hpp"

namespace gemmsmith {

std::string letters_of(const Varying& varying) {
  std::string letters;
  for (const VaryingSize& each : kVaryingSizes) {
    if (varying.*each.varies) letters += each.name;
  }
  return letters;
}

Varying parse_varying(std::string_view letters) {
  if (letters.find_first_not_of("mnkb") != std::string_view::npos) {
    throw InputError("'{:.40}' is not made of the letters m, n, k and b", letters);
  }
  Varying varying;
  for (const VaryingSize& each : kVaryingSizes) {
    varying.*each.varies = letters.find(each.name) != std::string_view::npos;
  }
  return varying;
}

void Range::check() const {
  check_problem(problem);
  if (letters_of(varying).empty()) throw InputError("at least one size must vary");
  if (at(longest()) != problem) {
    throw InputError("the sizes that vary ({}) must be whole multiples of the smallest, and the problem is {}",
                     fmt::join(letters_of(varying), ", "), problem.text());
  }
  if (shortest < 1 || shortest > longest()) throw InputError("{} is no range of lengths", lengths_text());
}

std::int64_t Range::length_of(const Problem& member) const {
  std::int64_t length = INT64_MAX;
  for (const VaryingSize& each : kVaryingSizes) {
    if (varying.*each.varies) length = std::min(length, member.*each.size);
  }
  return length;
}

Problem Range::at(std::int64_t length) const {
  Problem member = problem;
  const std::int64_t last = longest();
  for (const VaryingSize& each : kVaryingSizes) {
    if (varying.*each.varies) member.*each.size = problem.*each.size / last * length;
  }
  return member;
}

bool Range::contains(const Problem& other) const {
  const std::int64_t length = length_of(other);
  return length >= shortest && length <= longest() && at(length) == other;
}

std::vector<std::int64_t> Range::sampled_lengths() const {
  std::set<std::int64_t> lengths{shortest, longest()};
  for (std::int64_t power = 1; power < longest(); power *= 2) {
    for (const std::int64_t length : {power, power + power / 2}) {
      lengths.insert(std::clamp(length, shortest, longest()));
    }
  }
  return {lengths.begin(), lengths.end()};
}

std::string Range::lengths_text() const { return fmt::format("{}..{}", shortest, longest()); }

std::string Range::text_of(const VaryingSize& size) const {
  const std::int64_t last = problem.*size.size;
  return varying.*size.varies ? fmt::format("{}..{}", at(shortest).*size.size, last) : std::to_string(last);
}

std::string Range::relation_of(const VaryingSize& size) const {
  const std::int64_t factor = problem.*size.size / longest();
  return (factor > 1 ? fmt::format("{}*", factor) : "") + length_size().name;
}

const VaryingSize& Range::length_size() const {
  return *std::ranges::find_if(
      kVaryingSizes, [&](const VaryingSize& each) { return varying.*each.varies && problem.*each.size == longest(); });
}

std::string Range::text() const {
  std::vector<std::string> sizes;
  for (const VaryingSize& each : kVaryingSizes) sizes.push_back(text_of(each));
  if (sizes.back() == "1") sizes.pop_back();
  const std::string whole = problem.text();
  return fmt::format("{}{}", fmt::join(sizes, " x "), whole.substr(std::min(whole.find(' '), whole.size())));
}

Range range_of(const Shape& shape) {
  return {shape.problem, shape.lengths.value().varying, shape.lengths.value().shortest};
}

std::vector<Shape> ranges_among(std::vector<Shape> shapes) {
  std::erase_if(shapes, [](const Shape& shape) { return !shape.lengths; });
  return shapes;
}

std::vector<Shape> with_ranges_sampled(const std::vector<Shape>& shapes) {
  std::vector<Shape> sampled;
  for (const Shape& shape : shapes) {
    if (!shape.lengths) {
      sampled.push_back(shape);
      continue;
    }
    const Range range = range_of(shape);
    for (const std::int64_t length : range.sampled_lengths()) {
      sampled.push_back({range.at(length), shape.count, shape.label});
    }
  }
  return sampled;
}

std::optional<std::size_t> usual_packings(const std::vector<Shape>& ranges) {
  const bool has_layer = std::ranges::any_of(ranges, [](const Shape& shape) { return range_of(shape).has_one_rhs(); });
  return has_layer ? std::optional<std::size_t>(1) : std::nullopt;
}

}  // namespace gemmsmith
