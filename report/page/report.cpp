#include "report/page/report.hpp"

#include <algorithm>
#include <span>

#include "codegen/summary.hpp"
#include "report/page/charts.hpp"
#include "report/page/lengths.hpp"
#include "report/page/predictions.hpp"
#include "support/files.hpp"
#include "support/template.hpp"
#include "support/text.hpp"

namespace gemmsmith {

std::span<const EmbeddedFile> embedded_page_template();

namespace {

Html time_text(double us) { return html(us < 100 ? "{:.2f}" : "{:.0f}", us); }

Html code(const std::string& text) { return html("<code>{}</code>", text); }

Html card(const std::string& figure, const std::string& meaning, const std::string& detail) {
  return html(R"(<div class="card"><b>{}</b>{}<small>{}</small></div>)", figure, meaning, detail);
}

Html panel(const char* title, const Html& explanation, const Html& content) {
  return html("<div class=\"panel\"><h3>{}</h3><p>{}</p>\n{}</div>\n", title, explanation, content);
}

std::string factor_text(double factor) { return fmt::format("{:.2f}×", factor); }

Html gain_card(const Assessment& assessment, const Evidence& evidence) {
  const auto& [speedup, shapes] = assessment.gain;
  const auto unknown = [](const std::string& reason) {
    return html("<p>No gain over a library is given, since {}.</p>", reason);
  };
  if (!speedup) return {};
  if (!evidence.is_enough_for_gain(shapes)) {
    return unknown(fmt::format("{} was timed on only {}", assessment.baseline, counted(shapes, "shape")));
  }
  if (assessment.verdict.kind == Verdict::Kind::noisy) return unknown("these timings are too noisy");
  return card(factor_text(*speedup), "the speed of stock " + assessment.baseline,
              "as timed while tuning, on " + counted(shapes, "shape"));
}

Html verdict_box(const Verdict& verdict) {
  return html("<p class=\"{}\"><b>Verdict: {}</b>: {}.</p>\n",
              verdict.kind == Verdict::Kind::good ? "verdict" : "verdict warning", name_of(verdict.kind),
              verdict.reason);
}

Html headline(const Assessment& assessment, const Evidence& evidence) {
  if (!assessment.score || !assessment.single_score) return {};
  Html cards;
  if (const auto& audit = evidence.audit) {
    cards += card(
        percent(audit->score.geometric_mean), "of the best speed, on fresh shapes",
        fmt::format("an audit of {}; {} on the worst", counted(audit->shapes, "shape"), percent(audit->score.worst)));
  } else if (evidence.held_out) {
    cards += card(percent(evidence.held_out->geometric_mean), "to expect on shapes like the tuned ones",
                  fmt::format("cross-validated; {} on the worst", percent(evidence.held_out->worst)));
  }
  cards += card(percent(assessment.score->geometric_mean), "of the best speed, on the tuned shapes",
                fmt::format("{} on the worst", percent(assessment.score->worst)));
  cards += card(factor_text(assessment.score->geometric_mean / assessment.single_score->geometric_mean),
                "the speed of the best single configuration", "on the tuned shapes");
  return html("<div class=\"cards\">{}{}</div>\n", cards, gain_card(assessment, evidence));
}

Html choices_panel(const TunedTree& selector, const Assessment& assessment) {
  const Tree& tree = selector.tree;
  std::vector<HtmlRow> rows;
  std::vector<Badge> badges;
  for (std::size_t i = 0; i < tree.choices.size(); ++i) {
    const auto is_served = [&](const ShapeResult& result) { return result.choice == i && result.share; };
    badges.push_back(Badge::of_choice(i));
    const auto bytes = assessment.private_bytes.find(tree.choices[i].config.text);
    rows.push_back(
        {badges.back().inline_html(),
         tree.choices[i].is_none() ? escaped("none: no configuration is legal") : code(tree.choices[i].config.text),
         html("{}", std::ranges::count_if(assessment.shapes, is_served)),
         bytes != assessment.private_bytes.end() ? html("{} B", bytes->second) : escaped("–")});
  }
  std::vector<MapPoint> points;
  for (const ShapeResult& result : assessment.shapes) points.push_back({result.shape.problem, result.choice});
  for (const Problem& problem : assessment.of_domain) points.push_back({problem, tree.select(problem)});
  Html content = shape_maps(points, badges);
  content += html_table({"", "configuration", "tuned shapes", "private memory"}, rows, "<<>>");
  return panel(
      "What the selector chooses",
      html("The maps cover {}, measured or not. A square spans a factor of two, and shows the choice for most of the "
           "shapes "
           "in it. A pale one is mixed: point at it for the counts. On a GPU, private memory is what a work item could "
           "not "
           "keep in registers.",
           selector.evidence.domain.empty() ? "all sizes between the smallest and the largest" : "the whole domain"),
      content);
}

Html predictions_panel(const Tree& tree, const Assessment& assessment) {
  if (!tree.predicts()) return {};
  return panel(
      "Time against m",
      html("In µs. A curve is a configuration's predicted time, and is bold where the selector takes it. A point "
           "is a measurement. Only the differences between the curves decide, so all may miss by the same factor."),
      prediction_charts(tree, assessment.shapes));
}

Html lengths_panels(const TunedTree& selector, const Assessment& assessment) {
  const std::vector<Curve> curves = curves_of(assessment.ranges, assessment.shapes);
  if (curves.empty()) return {};
  const std::optional<std::string> packing = packing_line(selector.evidence);
  Html panels =
      panel("Speed by length",
            html("In GFLOP/s. The strip shows the selector's choice, and the dashed line the fastest configuration "
                 "that was measured. A hollow point is an estimate. {}",
                 packing ? *packing + "." : ""),
            speed_charts(selector.tree, curves));
  panels +=
      panel("The whole model",
            html("All GEMMs of the workload at one length, each as often as it is called. It is a sum "
                 "of separate timings, without the model's other kernels.{}",
                 curves.size() < assessment.ranges.size() ? " Ranges that have no time are missing from it." : ""),
            total_time_table(total_times(curves, assessment.shapes)));
  return panels;
}

Html winners_panel(const Assessment& assessment) {
  std::map<std::string, std::size_t> wins;
  for (const ShapeResult& result : assessment.shapes) ++wins[result.winner.family];
  if (wins.size() == 1) return {};
  std::vector<std::pair<std::string, std::size_t>> families(wins.begin(), wins.end());
  std::ranges::stable_sort(families, std::greater(), [](const auto& entry) { return entry.second; });
  std::map<std::string, std::size_t> places;
  std::vector<Badge> badges;
  Html legend;
  for (const auto& [family, count] : families) {
    places[family] = badges.size();
    badges.push_back({std::to_string(badges.size() + 1), badges.size()});
    legend += html("<span>{} {} on {}</span>", badges.back().inline_html(), code(family), counted(count, "shape"));
  }
  std::vector<MapPoint> points;
  for (const ShapeResult& result : assessment.shapes) {
    points.push_back({result.shape.problem, places[result.winner.family]});
  }
  return panel("Which kernel wins where",
               html("The family of the fastest configuration that was measured, whether or not the selector has it."),
               html("{}<div class=\"legend\">{}</div>", shape_maps(points, badges), legend));
}

Html shapes_table(std::span<const ShapeResult> results, const std::string& baseline, bool names_winners) {
  std::vector<HtmlRow> rows;
  for (const ShapeResult& result : results) {
    const Cell& chosen = result.chosen;
    const double share = result.share.value_or(0);
    const Html winner = code(result.winner.text);
    rows.push_back(
        {html("<span class=\"shape\">{}</span><small>{}</small>", result.shape.problem.text(), result.shape.label),
         html("{}", result.shape.count), Badge::of_choice(result.choice).inline_html(),
         html(R"({}{}<i class="bar"><i style="width:{:.0f}%"></i></i>)",
              chosen.state == Cell::State::unmeasured ? "about " : "", percent(share), 100 * share),
         chosen.is_timed() ? time_text(chosen.time_us)
                           : escaped(chosen.state == Cell::State::failed ? "failed" : "estimated"),
         time_text(result.best_us), result.baseline_us ? time_text(*result.baseline_us) : escaped("–"),
         names_winners ? winner : code(result.winner.family)});
  }
  return html_table({"shape", "calls", "choice", "share of the best", "µs", "best µs", baseline + " µs", "fastest"},
                    rows, "<><>>>><");
}

Html shapes_panel(const Assessment& assessment) {
  constexpr std::size_t kWorst = 10;
  constexpr std::size_t kMostListed = 5000;
  std::vector<ShapeResult> scored = assessment.shapes;
  std::erase_if(scored, [](const ShapeResult& result) { return !result.share; });
  std::ranges::stable_sort(scored, {}, &ShapeResult::share);
  // A shape is not among the worst if it is shown at 100.0%, or with a median that is no slower than the winner's.
  const auto is_behind = [](const ShapeResult& result) {
    return result.share < 0.9995 && (!result.chosen.is_timed() || result.chosen.time_us > result.best_us);
  };
  const auto behind = to_size(std::ranges::stable_partition(scored, is_behind).begin() - scored.begin());
  const std::size_t worst = std::min(behind, kWorst);
  Html content = worst > 0 ? shapes_table(std::span(scored).first(worst), assessment.baseline, true) : Html();
  if (scored.size() > worst) {
    const auto rest = std::span(scored).subspan(worst, std::min(scored.size() - worst, kMostListed));
    content += html("<details><summary>{} {}</summary>{}</details>", worst > 0 ? "The next" : "The",
                    counted(rest.size(), "shape"), shapes_table(rest, assessment.baseline, false));
  }
  if (worst == 0) {
    return panel("The shapes", html("On none is the selector's choice behind another configuration that was measured."),
                 content);
  }
  return panel(
      "The worst shapes",
      html(
          "Where the selector's choice lies furthest behind the fastest configuration that was measured. The times are "
          "medians, while a share goes by the fastest samples that were taken side by side, so the two can differ."),
      content);
}

Html noise_text(const std::vector<double>& spreads) {
  if (spreads.empty()) return html("Nothing was timed twice, so the noise is unknown.");
  return html(
      "Of {}, half lie within {} of each other, and nine in ten within {}. Smaller differences on this page mean "
      "little.",
      counted(spreads.size(), "repeated timing"), percent(spreads[spreads.size() / 2]),
      percent(spreads[spreads.size() * 9 / 10]));
}

Html failures_panel(const Assessment& assessment) {
  std::vector<HtmlRow> rows;
  for (const auto& [family, statuses] : assessment.statuses) {
    std::vector<std::string> failures;
    for (const auto& [status, count] : statuses) {
      if (status != Status::ok) failures.push_back(fmt::format("{} {}", count, name_of(status)));
    }
    rows.push_back({code(family), html("{}", statuses.contains(Status::ok) ? statuses.at(Status::ok) : 0),
                    escaped(failures.empty() ? "none" : fmt::format("{}", fmt::join(failures, ", ")))});
  }
  Html content = html_table({"family", "timed", "failures"}, rows, "<><");
  rows.clear();
  for (const auto& [config, status] : assessment.faults) rows.push_back({escaped(name_of(status)), code(config)});
  if (!rows.empty()) {
    content +=
        html("<details><summary>{} ruled out; <code>gemmsmith export</code> has the causes</summary>{}</details>",
             counted(rows.size(), "configuration"), html_table({"status", "configuration"}, rows, "<<"));
  }

  return panel("Noise and failures", noise_text(assessment.spreads), content);
}

Html sizes_panel(const Assessment& assessment) {
  return panel(
      "Score against number of configurations",
      html("Each that your application uses costs it a build. The share of the best speed <b class=\"fitted\">on "
           "the tuned shapes</b> and <b class=\"held-out\">cross-validated</b>, for trees fitted anew."),
      size_chart(assessment.sizes));
}

Html section_html(const ReportSection& section, std::size_t number) {
  const auto& [selector, device, assessment] = section;
  const std::size_t nearby = assessment.shapes.size() - assessment.tuned;
  const auto& method = selector.evidence.method;
  Html page = html("<h2>{} <span>{}</span></h2>\n", device.name, name_of(selector.dtype));
  page += verdict_box(assessment.verdict);
  page += html(
      "<p>{}{}{}{}. The selector has {} and {}. Means are geometric, and weighted by "
      "calls.</p>\n",
      counted(assessment.tuned, "tuned shape"), nearby > 0 ? fmt::format(" and {} added", nearby) : "",
      device.driver.empty() ? "" : ", with driver " + device.driver, method ? ", timed on " + method->text() : "",
      counted(selector.tree.kernel_count(), "configuration"), counted(selector.tree.leaf_count(), "leaf", "leaves"));
  if (!assessment.is_fitted_on_these) {
    page += html(
        "<p class=\"warning\">The tree was fitted on other timings than these, or on a part of them. Only the "
        "figure for other shapes comes from its own.</p>\n");
  }
  if (assessment.unscored > 0) {
    page += html(
        "<p class=\"warning\">Left out of the scores: {} more, for which the tree chooses a configuration that these "
        "timings lack.</p>\n",
        counted(assessment.unscored, "shape"));
  }
  if (assessment.untimed > 0) {
    page += html("<p class=\"warning\">Missing from this page: {} on which nothing has a valid time.</p>\n",
                 counted(assessment.untimed, "tuned shape"));
  }
  if (const auto caveat = cross_validation_caveat(selector.evidence)) {
    page += html("<p class=\"warning\">{}.</p>\n", *caveat);
  }
  page += headline(assessment, selector.evidence);
  page += choices_panel(selector, assessment);
  page += predictions_panel(selector.tree, assessment);
  page += lengths_panels(selector, assessment);
  page += winners_panel(assessment);
  if (assessment.score) {
    page += html("<div class=\"pair\">{}{}</div>\n", sizes_panel(assessment), failures_panel(assessment));
    page += shapes_panel(assessment);
  } else {
    page += failures_panel(assessment);
  }
  page += panel("The tree",
                html("As in the generated header, with the number of measured shapes that end in each leaf. Where a "
                     "leaf has several choices, the least predicted time decides."),
                tree_picture(selector.tree, assessment.shapes));
  return html("<section id=\"tree-{}\">\n{}</section>\n", number, page);
}

}  // namespace

std::string html_report(const std::vector<ReportSection>& sections) {
  Html links;
  Html body;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const TunedTree& selector = sections[i].selector;
    if (sections.size() > 1) {
      links += html(R"(<a href="#tree-{}">{}, {}</a>)", i, selector.device.name, name_of(selector.dtype));
    }
    body += section_html(sections[i], i);
  }
  return filled_template(embedded_page_template().front().content,
                         {{"version", GEMMSMITH_VERSION}, {"links", links.markup}, {"sections", body.markup}});
}

}  // namespace gemmsmith
