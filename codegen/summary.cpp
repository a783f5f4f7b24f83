#include "codegen/summary.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace gemmsmith {
namespace {

std::string score_line(std::string_view subject, const Score& score) {
  return fmt::format("  {:<42}{:>6.1f}%{:>15.1f}%{:>12.1f}%", subject, 100 * score.geometric_mean,
                     100 * score.fifth_percentile, 100 * score.worst);
}

void add_score_lines(const Evidence& evidence, const Score& fitted, std::vector<std::string>& lines) {
  lines.push_back(fmt::format("{:<44}{:>7}{:>16}{:>13}", "Share of the best measured speed:", "geomean",
                              "5th percentile", "worst shape"));
  if (const auto& audit = evidence.audit) {
    lines.push_back(score_line("audit, on " + counted(audit->shapes, "fresh shape"), audit->score));
  }
  lines.push_back(score_line("tree, on the tuned shapes", fitted));
  if (evidence.held_out && evidence.single_held_out) {
    lines.push_back(score_line("tree, cross-validated", *evidence.held_out));
    lines.push_back(score_line("best single configuration, cross-validated", *evidence.single_held_out));
  } else {
    lines.emplace_back("  (cross-validation needs at least two shapes)");
  }
  if (evidence.unmeasured > 0) {
    lines.push_back(
        fmt::format("  ({} had no time, so the scores are partly estimates)", counted(evidence.unmeasured, "choice")));
  }
  if (evidence.uncompared_shapes > 0) {
    lines.push_back(fmt::format("  (the scores leave out {} on which nothing was compared)",
                                counted(evidence.uncompared_shapes, "shape")));
  }
  if (evidence.total_time) {
    lines.push_back(fmt::format("Total time: {:.1f}% more than with the best measured on each shape",
                                100 * (1 / *evidence.total_time - 1)));
  }
}

std::string gain_line(const Evidence& evidence, double speedup) {
  if (!evidence.is_enough_for_gain(evidence.baseline_shapes)) {
    return fmt::format("Stock {} was timed on only {} of {}, too few to give a gain; `gemmsmith bench` measures it",
                       evidence.baseline, evidence.baseline_shapes,
                       counted(evidence.shapes + evidence.unmeasured_shapes, "shape"));
  }
  if (evidence.verdict && evidence.verdict->kind == Verdict::Kind::noisy) {
    return fmt::format("These times are too noisy to give a gain over stock {}; `gemmsmith bench` measures it",
                       evidence.baseline);
  }
  return fmt::format("Gain: {:.2f}x the speed of stock {}, as timed while tuning (weighted geomean of {})", speedup,
                     evidence.baseline, counted(evidence.baseline_shapes, "shape"));
}

}  // namespace

std::optional<std::string> cross_validation_caveat(const Evidence& evidence) {
  constexpr std::size_t kFewShapes = 10;
  constexpr double kClearly = 0.01;
  if (evidence.audit || !evidence.held_out || !evidence.single_held_out) return std::nullopt;
  if (evidence.shapes < kFewShapes) return "With so few shapes, cross-validation says little";
  if (evidence.held_out->geometric_mean + kClearly > evidence.single_held_out->geometric_mean) return std::nullopt;
  return "On other shapes one configuration does better than the tree; tune longer, or tune more shapes";
}

std::optional<std::string> packing_line(const Evidence& evidence) {
  if (!evidence.max_packings || !evidence.packing_share) return std::nullopt;
  return fmt::format("Packings: a constant B needs at most {}, at {:.1f}% of the speed of a tree without that limit",
                     counted(*evidence.max_packings, "packed form"), 100 * *evidence.packing_share);
}

std::vector<std::string> summary_lines(const TunedTree& selector) {
  const Evidence& evidence = selector.evidence;
  std::vector<std::string> lines;
  if (const auto& verdict = evidence.verdict) {
    lines.push_back(fmt::format("Verdict: {}: {}", name_of(verdict->kind), verdict->reason));
  }
  if (evidence.measurements > 0) {  // and not read from an .mlgo file
    lines.push_back(
        fmt::format("Data: {} of {} on {}{}", counted(evidence.measurements, "measurement"),
                    counted(evidence.configs, "configuration"), counted(evidence.shapes, "shape"),
                    evidence.nearby_shapes > 0 ? fmt::format(", and on {} added", evidence.nearby_shapes) : ""));
  }
  if (const std::string& domain = evidence.audit ? evidence.audit->domain : evidence.domain; !domain.empty()) {
    lines.push_back(fmt::format("Domain: {:.100}{}", domain, domain.size() > 100 ? "..." : ""));
  }
  if (evidence.method) lines.push_back("Timed on " + evidence.method->text());
  lines.push_back(fmt::format("Tree: {}, {}{}", counted(selector.tree.kernel_count(), "configuration"),
                              counted(selector.tree.leaf_count(), "leaf", "leaves"),
                              selector.tree.predicts() ? ", with cost formulas" : ""));
  if (evidence.is_of_another_tree) lines.emplace_back("The tree was edited after the fit, so it has no scores");
  if (evidence.fitted) add_score_lines(evidence, *evidence.fitted, lines);
  if (const auto line = packing_line(evidence)) lines.push_back(*line);
  if (const auto caveat = cross_validation_caveat(evidence)) lines.push_back("Note: " + *caveat);
  if (evidence.failed > 0) {  // only in a model of release 0.1
    lines.push_back(fmt::format("Warning: on {}, the tree chooses a configuration that failed there",
                                counted(evidence.failed, "tuned shape")));
  }
  if (evidence.baseline_speedup) lines.push_back(gain_line(evidence, *evidence.baseline_speedup));
  return lines;
}

}  // namespace gemmsmith
