#include "report/page/predictions.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/variables.hpp"
#include "report/page/charts.hpp"

namespace gemmsmith {
namespace {

/// Shapes that differ only in m.
using Layer = std::vector<const ShapeResult*>;

class PredictionChart {
 public:
  PredictionChart(const Tree& tree, const Layer& layer) : tree_(tree), layer_(layer) {
    Problem problem = layer.front()->shape.problem;
    for (const ShapeResult* result : layer) {
      most_rows_ = std::max(most_rows_, std::min(2 * result->shape.problem.m, kMaxDimension));
    }
    for (problem.m = 1; problem.m <= most_rows_; problem.m += problem.m / kStepsInDoubling + 1) {
      problems_.push_back(problem);
      const std::size_t choice = chosen_.emplace_back(tree.select(problem));
      if (const auto time_us = predicted_us(choice, problem)) make_room_for(*time_us);
    }
    for (const ShapeResult* result : layer) make_room_for(result->best_us);
  }

  [[nodiscard]] Html paint() const {
    Html content = axes();
    for (const std::size_t choice : std::set(chosen_.begin(), chosen_.end())) content += curve(choice);
    const std::string title = "m" + problems_.front().text().substr(1);
    return html(
        "<figure><figcaption>{}</figcaption>{}</figure>\n", title,
        picture("curve predicted", kLeft + kWidth + 14, kTop + kHeight + 36, "Time by m for " + title, content));
  }

 private:
  static constexpr int kLeft = 44, kWidth = 290, kTop = 8, kHeight = 170;
  static constexpr std::int64_t kStepsInDoubling = 24;

  [[nodiscard]] std::optional<double> predicted_us(std::size_t place, const Problem& problem) const {
    const KernelChoice& choice = tree_.choices[place];
    if (!choice.cost || !choice.guard.holds(problem_scope(problem))) return std::nullopt;
    return static_cast<double>(choice.cost->time(CountedProblem(problem)) + 1) / kFemtosecondsInUs;
  }
  void make_room_for(double time_us) {
    least_us_ = std::min(least_us_, time_us / 1.25);
    most_us_ = std::max(most_us_, time_us * 1.5);
  }
  [[nodiscard]] double x_of(std::int64_t rows) const { return kLeft + kWidth * std::log(rows) / std::log(most_rows_); }
  [[nodiscard]] double y_of(double time_us) const {
    return kTop + kHeight * std::log(most_us_ / time_us) / std::log(most_us_ / least_us_);
  }

  [[nodiscard]] Html axes() const {
    Html content = html(R"(<text class="axis" x="{}" y="{}">m</text>)", kLeft + kWidth / 2, kTop + kHeight + 28);
    for (std::int64_t rows = 1; rows <= most_rows_; rows *= 8) {
      content += html(R"(<text class="tick" x="{:.1f}" y="{}">{}</text>)", x_of(rows), kTop + kHeight + 12, rows);
    }
    for (const double time_us : {least_us_, std::sqrt(least_us_ * most_us_), most_us_}) {
      content += html(
          R"(<path class="grid" d="M{0} {1:.1f}h{2}"/><text class="tick end" x="{3}" y="{1:.1f}">{4:.{5}f}</text>)",
          kLeft, y_of(time_us), kWidth, kLeft - 5, time_us, time_us < 100 ? 1 : 0);
    }
    return content;
  }

  /// It is bold where the selector takes the choice.
  [[nodiscard]] Html curve(std::size_t choice) const {
    const auto is_shown = [&](std::optional<double> time_us) { return time_us >= least_us_ && time_us <= most_us_; };
    std::array<std::string, 2> paths;
    for (std::size_t i = 1; i < problems_.size(); ++i) {
      const auto from_us = predicted_us(choice, problems_[i - 1]);
      const auto to_us = predicted_us(choice, problems_[i]);
      if (!is_shown(from_us) || !is_shown(to_us)) continue;
      paths.at(chosen_[i] == choice ? 1 : 0) +=
          fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x_of(problems_[i - 1].m), y_of(from_us.value()),
                      x_of(problems_[i].m), y_of(to_us.value()));
    }
    const Badge badge = Badge::of_choice(choice);
    Html content =
        html(R"(<title>{}</title><path d="{}"/><path class="chosen" d="{}"/>)", badge.name, paths[0], paths[1]);
    for (const ShapeResult* result : layer_) {
      const auto timed = result->times_us.find(choice);
      if (timed == result->times_us.end() || !is_shown(timed->second)) continue;
      content += html(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>{}: {:.1f} µs</title></circle>)",
                      x_of(result->shape.problem.m), y_of(timed->second), badge.name, timed->second);
    }
    return html(R"(<g class="{}">{}</g>)", badge.css_class(), content);
  }

  const Tree& tree_;
  const Layer& layer_;
  std::vector<Problem> problems_;
  std::vector<std::size_t> chosen_;  ///< for each of them
  std::int64_t most_rows_ = 1024;
  double least_us_ = HUGE_VAL, most_us_ = 0;
};

}  // namespace

Html prediction_charts(const Tree& tree, const std::vector<ShapeResult>& shapes) {
  constexpr std::size_t kMostCharts = 6;
  std::map<Problem, Layer> by_rest;
  for (const ShapeResult& result : shapes) {
    Problem rest = result.shape.problem;
    rest.m = 1;
    by_rest[rest].push_back(&result);
  }
  std::vector<Layer> layers;
  for (const auto& entry : by_rest) layers.push_back(entry.second);
  const auto worth = [](const Layer& layer) { return std::pair(layer.size(), layer.front()->times_us.size()); };
  std::ranges::stable_sort(layers, std::greater(), worth);
  layers.resize(std::min(layers.size(), kMostCharts));
  Html charts;
  for (const Layer& layer : layers) charts += PredictionChart(tree, layer).paint();
  return html("<div class=\"maps\">{}</div>\n", charts);
}

}  // namespace gemmsmith
