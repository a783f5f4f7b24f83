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
  std::string related;
  for (const VaryingSize& size : kVaryingSizes) {
    const bool is_related = range.varying.*size.varies && &size != &range.length_size();
    // A size can refer only to one that stands before it.
    (is_related && &size < &range.length_size() ? related : text) +=
        fmt::format("{}={} ", size.name, is_related ? range.relation_of(size) : range.text_of(size));
  }
  text += related;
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
