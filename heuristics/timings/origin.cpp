#include "heuristics/timings/origin.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/range.hpp"

namespace gemmsmith {
namespace {

constexpr std::string_view kDrawnLabel = "drawn from ";

std::string domain_text(const Range& range) {
  std::string text;
  std::string first;
  for (const auto& [name, varies, size] : kVaryingSizes) {
    const std::string length = first.empty() ? range.lengths_text() : first;
    text += fmt::format("{}={} ", name, range.varying.*varies ? length : std::to_string(range.problem.*size));
    if (range.varying.*varies && first.empty()) first = name;
  }
  const Problem& p = range.problem;
  return text + fmt::format("rhs_constant={:d}{}{}", p.rhs_constant, p.trans_a ? " trans_a=1" : "",
                            p.trans_b ? " trans_b=1" : "");
}

}  // namespace

Origin origin_of(const Shape& shape) {
  if (shape.count > 0) return Origin::workload;
  return shape.label.starts_with(kDrawnLabel) ? Origin::domain : Origin::nearby;
}

Shape drawn_from(const std::string& domain, const Problem& problem) {
  return {problem, 0, std::string(kDrawnLabel) + domain};
}

std::string domain_of(std::span<const Shape> shapes, std::span<const Shape> ranges) {
  std::set<std::string> parts;
  for (const Shape& shape : ranges) parts.insert(domain_text(range_of(shape)));
  std::map<std::string, std::size_t> drawn{{fmt::format("{}", fmt::join(parts, "; ")), 0}};
  for (const Shape& shape : shapes) {
    if (origin_of(shape) == Origin::domain) ++drawn[shape.label.substr(kDrawnLabel.size())];
  }
  return std::ranges::max_element(drawn, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace gemmsmith
