#include "report/page/lengths.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "report/page/charts.hpp"

namespace gemmsmith {
namespace {

class SpeedChart {
 public:
  explicit SpeedChart(const Curve& curve) : curve_(curve), range_(range_of(curve.row)) {
    for (const CurvePoint& point : curve.points) {
      top_ = std::max({top_, speed(point, point.time_us), speed(point, point.best_us)});
    }
    const double step = std::pow(10, std::floor(std::log10(top_))) / 2;
    top_ = std::ceil(top_ / step) * step;
  }

  [[nodiscard]] Html paint(const Tree& tree) const {
    Html content = axes();
    content += strip(tree);
    content += html(R"(<polyline class="best" points="{}"/><polyline points="{}"/>)", line(&CurvePoint::best_us),
                    line(&CurvePoint::time_us));
    for (const CurvePoint& point : curve_.points) {
      const Badge badge = Badge::of_choice(point.choice);
      content +=
          html(R"(<circle class="{}{}" cx="{:.1f}" cy="{:.1f}" r="3"><title>{}: {}, {}{:.1f} µs</title></circle>)",
               badge.css_class(), point.is_estimate ? " estimate" : "", x_of(static_cast<double>(point.length)),
               y_of(speed(point, point.time_us)), point.length, badge.name, point.is_estimate ? "about " : "",
               point.time_us);
    }
    return html("<figure><figcaption>{}<small>{}</small></figcaption>{}</figure>\n", range_.text(), curve_.row.label,
                picture("curve", kLeft + kWidth + 14, kStrip + 48, "Speed by length for " + range_.text(), content));
  }

 private:
  static constexpr int kLeft = 44, kWidth = 290, kTop = 8, kHeight = 130, kStrip = kTop + kHeight + 6;

  [[nodiscard]] double speed(const CurvePoint& point, double time_us) const {
    return range_.at(point.length).flops() / time_us / 1e3;
  }
  [[nodiscard]] double y_of(double gflops) const { return kTop + kHeight * (1 - gflops / top_); }
  /// Each length has the span up to halfway to its neighbours.
  [[nodiscard]] double x_of(double length) const {
    const double first = static_cast<double>(range_.shortest) - 0.25;
    return kLeft + kWidth * std::log(std::max(length / first, 1.0)) /
                       std::log((static_cast<double>(range_.longest()) + 0.5) / first);
  }

  [[nodiscard]] std::string line(double CurvePoint::*time) const {
    std::string points;
    for (const CurvePoint& point : curve_.points) {
      points += fmt::format("{:.1f},{:.1f} ", x_of(static_cast<double>(point.length)), y_of(speed(point, point.*time)));
    }
    return points;
  }

  /// Such as "m = n", or "m / 3 = n".
  [[nodiscard]] std::string length_title() const {
    std::vector<std::string> equal;
    for (const auto& [name, varies, size] : kVaryingSizes) {
      const std::int64_t factor = range_.problem.*size / range_.longest();
      if (range_.varying.*varies) equal.push_back(name + (factor > 1 ? fmt::format(" / {}", factor) : ""));
    }
    return fmt::to_string(fmt::join(equal, " = "));
  }

  [[nodiscard]] Html axes() const {
    Html content =
        html(R"(<text class="axis" x="{}" y="{}">{}</text>)", kLeft + kWidth / 2, kStrip + 40, length_title());
    for (const double gflops : {0.0, top_ / 2, top_}) {
      content +=
          html(R"(<path class="grid" d="M{0} {1:.1f}h{2}"/><text class="tick end" x="{3}" y="{1:.1f}">{4:g}</text>)",
               kLeft, y_of(gflops), kWidth, kLeft - 5, gflops);
    }
    for (double free_from = 0; const std::int64_t length : range_.sampled_lengths()) {
      const double x = x_of(static_cast<double>(length));
      if (x < free_from) continue;
      content += html(R"(<text class="tick" x="{:.1f}" y="{}">{}</text>)", x, kStrip + 26, length);
      free_from = x + kWidth / 10.0;
    }
    return content;
  }

  [[nodiscard]] Html strip(const Tree& tree) const {
    const auto next = [](std::int64_t length) { return length + length / kWidth + 1; };  // about a pixel at most
    Html content;
    for (std::int64_t first = range_.shortest, end = 0; first <= range_.longest(); first = end) {
      const std::size_t choice = tree.select(range_.at(first));
      for (end = first; end <= range_.longest() && tree.select(range_.at(end)) == choice;) end = next(end);
      const std::int64_t last = std::min(end - 1, range_.longest());
      const double left = x_of(static_cast<double>(first) - 0.5);
      const double width = x_of(static_cast<double>(last) + 0.5) - left;
      const Badge badge = Badge::of_choice(choice);
      content += html(
          R"(<g class="badge {}"><title>{} from {} to {}</title><rect x="{:.1f}" y="{}" width="{:.1f}" height="14"/><text x="{:.1f}" y="{}">{}</text></g>)",
          badge.css_class(), badge.name, first, last, left, kStrip, width, left + width / 2, kStrip + 7,
          width >= 10 ? badge.name : "");
    }
    return content;
  }

  const Curve& curve_;
  Range range_;
  double top_ = 0;
};

}  // namespace

Html speed_charts(const Tree& tree, const std::vector<Curve>& curves) {
  Html charts;
  for (const Curve& curve : curves) charts += SpeedChart(curve).paint(tree);
  return html("<div class=\"maps\">{}</div>\n", charts);
}

Html total_time_table(const std::vector<CurvePoint>& totals) {
  std::vector<std::string> headings{"length"};
  std::vector<HtmlRow> rows{{escaped("with the selector, ms")}, {escaped("with the fastest measured, ms")}};
  for (const CurvePoint& total : totals) {
    if (!std::has_single_bit(to_size(total.length)) && &total != &totals.front() && &total != &totals.back()) continue;
    headings.push_back(std::to_string(total.length));
    for (const auto& [row, time_us] : {std::pair(0U, total.time_us), {1U, total.best_us}}) {
      rows[row].push_back(html(time_us < 1e4 ? "{:.3f}" : "{:.1f}", time_us / 1e3));
    }
  }
  return html_table(headings, rows, '<' + std::string(headings.size() - 1, '>'));
}

}  // namespace gemmsmith
