#include "heuristics/fit/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "heuristics/constants.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

constexpr const char* kTuneLonger = "Tune for longer: the same command continues where this one stopped";

/// At most: the rules forbid some.
double space_size(const Timings& timings) {
  double size = 0;
  for (const auto& [name, family] : timings.families) size += family.combinations();
  return size;
}

std::optional<std::string> thinness(const Timings& timings, const CandidateTable& table) {
  const std::vector<std::size_t> scored = table.scored_shapes();
  if (scored.empty()) {
    return fmt::format("nothing was compared, since no shape has more than one time. {}", kTuneLonger);
  }

  const auto is_well_compared = [&](std::size_t shape) {
    const auto may_run = [&](const Candidate& each) {
      return each.cells[shape].is_timed() || each.cells[shape].state == Cell::State::unmeasured;
    };
    return table.timed_on(shape) >=
           std::min(kFit.least_compared, to_size(std::ranges::count_if(table.candidates, may_run)));
  };
  const auto compared = to_size(std::ranges::count_if(scored, is_well_compared));
  const std::size_t all =
      timings.unmeasured_shapes +
      to_size(std::ranges::count_if(table.shapes, [](const Shape& shape) { return shape.count > 0; }));
  if (compared < kFit.enough_sampled && 3 * compared < 2 * all) {
    return fmt::format("several configurations were compared on only {} of {}. {}", compared, counted(all, "shape"),
                       kTuneLonger);
  }
  if (table.candidates.size() < kFit.enough_configs && space_size(timings) > kFit.small_space) {
    return fmt::format("only {} configurations have a time, of the many that the families have. {}",
                       table.candidates.size(), kTuneLonger);
  }
  return std::nullopt;
}

}  // namespace

Verdict verdict_on(const Timings& timings, const CandidateTable& table) {
  using enum Verdict::Kind;
  if (const auto reason = thinness(timings, table)) return {thin, *reason};
  const double noise = table.noise_of(table.timed_shapes());
  if (noise == 0) return {good, "enough was compared, though too little was timed twice to tell the noise"};
  const std::string spread = fmt::format("repeated timings differ by about {:.1f}%", 100 * std::expm1(noise));
  if (std::expm1(noise) <= kFit.tolerable_noise) return {good, "enough was compared, and " + spread};
  return {noisy, spread + ". Stop other work on the machine, or give a hot device a --cooldown, and tune again"};
}

Verdict with_audit(Verdict verdict, const std::optional<AuditScore>& audit) {
  if (!audit) return verdict;
  const auto& [mean, fifth_percentile, worst] = audit->score;
  if (mean >= kFit.poor_mean && fifth_percentile >= kFit.poor_fifth_percentile && worst > 0) return verdict;
  const std::string finding = worst > 0 ? fmt::format("has only {} of the best speed, and under {} on one in twenty",
                                                      percent(mean), percent(fifth_percentile))
                                        : "fails on some, which `gemmsmith audit` lists";
  if (verdict.kind != Verdict::Kind::good) {
    return {verdict.kind, fmt::format("{}. On fresh shapes the selector {}", verdict.reason, finding)};
  }
  return {Verdict::Kind::poor,
          fmt::format("on fresh shapes the selector {}. Tune for longer, with a --domain that has the shapes you need",
                      finding)};
}

}  // namespace gemmsmith
