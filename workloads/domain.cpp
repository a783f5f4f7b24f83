#include "workloads/domain.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <regex>

#include "support/error.hpp"
#include "support/text.hpp"
#include "workloads/ranges.hpp"
#include "workloads/table/fields.hpp"

namespace gemmsmith {
namespace {

using Multiples = Domain::Multiples;

const std::map<std::string, std::int64_t Problem::*> kDomainSizes{
    {"m", &Problem::m}, {"n", &Problem::n}, {"k", &Problem::k}, {"b", &Problem::b}};
const std::map<std::string, bool Problem::*> kDomainFlags{
    {"trans_a", &Problem::trans_a}, {"trans_b", &Problem::trans_b}, {"rhs_constant", &Problem::rhs_constant}};

/// A compute unit has a peak of some 50 to 500 GFLOP/s, so the largest problem of "any" takes some milliseconds.
constexpr double kFlopsForComputeUnit = 4.5e8;
/// Of the largest matrix. The host fills and verifies it, which does not get faster with a larger device.
constexpr double kMostElements = 6e7, kElementsForComputeUnit = 1e7;

/// So many known or oversized problems in a row mean that the domain is used up.
constexpr int kMostMisses = 10'000;

Multiples parse_multiples(std::string_view text) {
  const std::size_t colon = text.find(':');
  const auto [first, last] = parse_range(text.substr(0, colon), kMaxDimension);
  const std::int64_t step = colon == std::string_view::npos ? 1 : parse_whole(text.substr(colon + 1), 1, kMaxDimension);
  if (last / step * step < first) throw InputError("it has no multiple of {}", step);
  return {first, last, step};
}

Multiples parse_flag_value(std::string_view text) {
  const std::optional<bool> flag = as_flag(text);
  if (!flag) throw InputError("a flag takes 0, 1 or 0,1");
  return {*flag ? 1 : 0, *flag ? 1 : 0};
}

/// Each doubling of the size is as likely as any other.
std::int64_t draw_from(const Multiples& range, Random& random) {
  const std::int64_t least = (range.first + range.step - 1) / range.step;
  const std::int64_t most = range.last / range.step;
  if (least == most) return least * range.step;
  const double growth = std::pow(static_cast<double>(most + 1) / static_cast<double>(least), uniform(random));
  return std::min(most, static_cast<std::int64_t>(static_cast<double>(least) * growth)) * range.step;
}

template <typename T>
T one_of(const std::vector<T>& values, Random& random) {
  return values[random() % values.size()];
}

/// Most widths of layers are round, but a vocabulary or a number of classes may be anything.
std::int64_t draw_width(Random& random) {
  const double roundness = uniform(random);
  return draw_from({16, 16384, roundness < 0.6 ? 64 : roundness < 0.9 ? 8 : 1}, random);
}

Problem draw_layer(Random& random) {
  return {.m = draw_from({1, 8192}, random), .n = draw_width(random), .k = draw_width(random)};
}

/// The scores or the weighted values, of a whole sequence or of its last queries.
Problem draw_attention(Random& random) {
  const std::int64_t keys = draw_from({16, 4096, one_of<std::int64_t>({1, 32}, random)}, random);
  Problem problem{.m = uniform(random) < 2.0 / 3 ? keys : draw_from({1, keys}, random),
                  .n = keys,
                  .k = one_of<std::int64_t>({32, 64, 64, 80, 96, 128, 128}, random),
                  .b = one_of<std::int64_t>({4, 6, 8, 12, 16, 24, 32, 64}, random),
                  .rhs_constant = false};
  if (uniform(random) < 0.5) std::swap(problem.n, problem.k);
  return problem;
}

Problem draw_any(DataType dtype, Random& random) {
  if (has_block_weights(dtype)) return draw_layer(random);
  Problem problem = uniform(random) < 0.15 ? draw_attention(random) : draw_layer(random);
  const bool is_blas_call = uniform(random) < 0.25;
  if (is_blas_call) {
    problem.rhs_constant = false;
    problem.trans_a = uniform(random) < 0.5;
    problem.trans_b = uniform(random) < 0.5;
  }
  return problem;
}

bool is_quick_on(const Device& device, const Problem& p) {
  const auto units = static_cast<double>(device.compute_units);
  const auto elements = static_cast<double>(std::max({p.m * p.n, p.m * p.k, p.n * p.k}) * p.b);
  return p.flops() <= units * kFlopsForComputeUnit &&
         elements <= std::min(kMostElements, units * kElementsForComputeUnit);
}

}  // namespace

Domain::Domain(std::string_view text) {
  text_ = std::regex_replace(std::string(text), std::regex(R"(\s*(=|,|:|\.\.)\s*)"), "$1");
  text_ = fmt::format("{}", fmt::join(split(text_, " \t\r\n"), " "));
  if (text_ == "any") return;
  for (const std::string_view fields : split(text_, ";")) {
    Part& part = parts_.emplace_back();
    for (const std::string_view field : split(fields, " ")) {
      located(fmt::format("'{:.40}'", field), [&] { part.add_field(field); });
    }
  }
  if (parts_.empty()) parts_.emplace_back();
  for (const Part& part : parts_) {
    for (const char* size : {"m", "n", "k"}) {
      if (part.fields.contains(size) || part.repeats.contains(size)) continue;
      throw InputError("it lacks {}; give `any`, or sizes such as 'm=1..2048 n=64..4096:64 k=768'", size);
    }
  }
}

void Domain::Part::add_field(std::string_view field) {
  const std::size_t equals = field.find('=');
  const std::string name = normalised(field.substr(0, equals));
  const bool is_flag = kDomainFlags.contains(name);
  if (equals == std::string_view::npos || (!is_flag && !kDomainSizes.contains(name))) {
    throw InputError(
        "a domain is `any`, or has values for m, n, k, b, trans_a, trans_b and rhs_constant, as in m=1..8");
  }
  if (fields.contains(name) || repeats.contains(name)) throw InputError("{} is given twice", name);
  const std::size_t times = field.find('*');
  if (const std::string other(field.substr((times < field.size() ? times : equals) + 1));
      !is_flag && kDomainSizes.contains(other)) {
    if (!fields.contains(other)) throw InputError("{} must be given its values first", other);
    const std::int64_t most = kMaxDimension / std::ranges::max(fields.at(other), {}, &Multiples::last).last;
    repeats[name] = {times < field.size() ? parse_whole(field.substr(equals + 1, times - equals - 1), 1, most) : 1,
                     other};
    return;
  }
  std::vector<Multiples>& values = fields[name];
  for (const std::string_view value : split(field.substr(equals + 1), ",")) {
    if (!is_flag && value.starts_with('0')) throw InputError("a size starts with 0; commas part values, not thousands");
    values.push_back(is_flag ? parse_flag_value(value) : parse_multiples(value));
  }
  if (values.empty()) throw InputError("it has no value");
}

Problem Domain::Part::draw(Random& random) const {
  Problem problem;
  for (const auto& [name, values] : fields) {
    const std::int64_t value = draw_from(one_of(values, random), random);
    if (kDomainFlags.contains(name)) {
      problem.*kDomainFlags.at(name) = value != 0;
    } else {
      problem.*kDomainSizes.at(name) = value;
    }
  }
  for (const auto& [name, repeat] : repeats) {
    problem.*kDomainSizes.at(name) = repeat.first * problem.*kDomainSizes.at(repeat.second);
  }
  return problem;
}

std::vector<Problem> Domain::draw(std::size_t count, DataType dtype, const Device& device, Random& random,
                                  std::set<Problem> known, const std::function<bool(const Problem&)>& is_wanted) const {
  const bool is_any = parts_.empty();
  std::vector<Problem> problems;
  for (int misses = 0; problems.size() < count && misses < kMostMisses; ++misses) {
    Problem problem = is_any ? draw_any(dtype, random) : parts_[random() % parts_.size()].draw(random);
    problem.dtype = dtype;
    if ((is_any && !is_quick_on(device, problem)) || !known.insert(problem).second) continue;
    if (is_wanted && !is_wanted(problem)) continue;
    problems.push_back(problem);
    misses = 0;
  }
  return problems;
}

}  // namespace gemmsmith
