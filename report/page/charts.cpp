#include "report/page/charts.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "core/variables.hpp"
#include "support/text.hpp"

namespace gemmsmith {
namespace {

struct Axis {
  const char* name;
  std::int64_t Problem::*size;

  [[nodiscard]] int octave(const MapPoint& point) const {
    return static_cast<int>(std::bit_width(to_size(point.problem.*size))) - 1;
  }
  [[nodiscard]] std::pair<int, int> range(const std::vector<MapPoint>& points) const {
    const auto [least, most] = std::ranges::minmax(points, {}, [&](const MapPoint& each) { return octave(each); });
    return {octave(least), octave(most)};
  }
  [[nodiscard]] std::string span_text(int octave) const {
    return fmt::format("{} from {} to {}", name, std::int64_t{1} << octave, (std::int64_t{2} << octave) - 1);
  }
};

std::string power_text(int octave) {
  constexpr std::array<std::string_view, 4> kUnits{"", "K", "M", "G"};
  return fmt::format("{}{}", 1 << (octave % 10), kUnits.at(to_size(octave / 10)));
}

Html shape_map(const std::vector<MapPoint>& points, const std::vector<Badge>& badges, const Axis& across,
               const Axis& up) {
  constexpr int kSide = 20;
  constexpr int kMargin = 46;
  const auto [left, right] = across.range(points);
  const auto [bottom, top] = up.range(points);
  const int width = (right - left + 1) * kSide;
  const int height = (top - bottom + 1) * kSide;
  Html content = html(R"(<rect class="ground" x="{}" y="6" width="{}" height="{}" rx="3"/>)", kMargin, width, height);
  for (int octave = left; octave <= right; octave += 2) {
    content += html(R"(<text class="tick" x="{}" y="{}">{}</text>)", kMargin + (octave - left) * kSide + kSide / 2,
                    height + 18, power_text(octave));
  }
  for (int octave = bottom; octave <= top; octave += 2) {
    content += html(R"(<text class="tick end" x="{}" y="{}">{}</text>)", kMargin - 5, (top - octave) * kSide + 16,
                    power_text(octave));
  }
  content += html(R"(<text class="axis" x="{}" y="{}">{}</text><text class="axis" x="7" y="{}">{}</text>)",
                  kMargin + width / 2, height + 34, across.name, height / 2 + 6, up.name);

  std::map<std::pair<int, int>, std::map<std::size_t, std::size_t>> squares;
  for (const MapPoint& point : points) ++squares[{across.octave(point), up.octave(point)}][point.badge];
  for (const auto& [place, counts] : squares) {
    const auto [leader, most] = *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
    std::size_t total = 0;
    std::string tip = fmt::format("{}, {}", across.span_text(place.first), up.span_text(place.second));
    for (const auto& [badge, count] : counts) {
      total += count;
      tip += fmt::format("\n{}: {}", badges[badge].name, counted(count, "shape"));
    }
    const int x = kMargin + (place.first - left) * kSide;
    const int y = 6 + (top - place.second) * kSide;
    content += html(
        R"(<g class="badge {}{}"><title>{}</title><rect x="{}" y="{}" width="19" height="19" rx="3"/><text x="{}" y="{}">{}</text></g>)",
        badges[leader].css_class(), 3 * most < 2 * total ? " mixed" : "", tip, x, y, x + 9.5, y + 10,
        badges[leader].name);
  }
  return picture("map", kMargin + width + 8, height + 44, fmt::format("Map of {} by {}", across.name, up.name),
                 content);
}

/// A test's yes lies to its right, and its no below it, so each leaf has a row to itself.
class TreePainter {
 public:
  TreePainter(const Tree& tree, const std::vector<ShapeResult>& shapes) : tree_(tree) {
    for (const ShapeResult& result : shapes) ++counts_[&tree.leaf_for(problem_scope(result.shape.problem))];
  }

  Html paint() {
    paint_node(tree_.root, 1);
    return picture("tree", width_, y_ - kRow / 2, "The decision tree", content_);
  }

 private:
  static constexpr int kRow = 32;
  static constexpr int kLetter = 7;  // pixels, which the style enforces through textLength
  static constexpr int kGap = 28;

  void paint_node(const Node& node, int x) {
    if (node.is_leaf()) return paint_leaf(node.leaf, counts_[&node.leaf], x);
    const std::string text = node.test.text();
    const int length = kLetter * static_cast<int>(text.size());
    const int end = x + length + 12;
    const int y = y_;
    content_ += html(
        R"(<rect class="test" x="{}" y="{}" width="{}" height="22" rx="5"/><text class="code" x="{}" y="{}" textLength="{}">{}</text>)",
        x, y - 11, end - x, x + 6, y, length, text);
    content_ += html(R"(<path d="M{} {}h{}"/><text class="tick" x="{}" y="{}">yes</text>)", end, y, kGap,
                     end + kGap / 2, y - 7);
    paint_node(node.children[0], end + kGap);
    content_ += html(R"(<path d="M{} {}V{}"/><text class="tick" x="{}" y="{}">no</text>)", x + 11, y + 11, y_ - 11,
                     x + 22, y + 16);
    paint_node(node.children[1], x);
  }

  void paint_leaf(const Leaf& leaf, std::size_t shapes, int x) {
    for (const std::size_t choice : leaf.contenders) {
      const Badge badge = Badge::of_choice(choice);
      content_ += html(
          R"(<g class="badge {}"><title>{}</title><rect x="{}" y="{}" width="22" height="22" rx="5"/><text x="{}" y="{}">{}</text></g>)",
          badge.css_class(), tree_.choices[choice].config.text, x, y_ - 11, x + 11, y_, badge.name);
      x += 24;
    }
    std::vector<std::string> fallbacks;
    for (const std::size_t choice : leaf.fallbacks) fallbacks.push_back(Badge::of_choice(choice).name);
    std::string note = shapes > 0 ? counted(shapes, "measured shape") : "between the measured shapes";
    if (!fallbacks.empty()) note += fmt::format("; {} where illegal", fmt::join(fallbacks, " or "));
    content_ += html(R"(<text class="note" x="{}" y="{}">{}</text>)", x + 4, y_, note);
    width_ = std::max(width_, x + 4 + kLetter * static_cast<int>(note.size()));
    y_ += kRow;
  }

  const Tree& tree_;
  std::map<const Leaf*, std::size_t> counts_;  ///< of the measured shapes that end there
  Html content_;
  int y_ = kRow / 2;
  int width_ = 0;
};

}  // namespace

Html picture(const char* kind, int width, int height, const std::string& label, const Html& content) {
  return html(
      R"(<svg class="{0}" width="{1}" height="{2}" viewBox="0 0 {1} {2}" role="img" aria-label="{3}">{4}</svg>)", kind,
      width, height, label, content);
}

Badge Badge::of_choice(std::size_t index) {
  constexpr std::size_t kLetters = 26;
  std::string name(1, static_cast<char>('A' + index % kLetters));
  return {index < kLetters ? name : name + std::to_string(index / kLetters), index};
}

std::string Badge::css_class() const {
  constexpr std::size_t kColours = 12;
  return fmt::format("c{}", colour % kColours);
}

Html Badge::inline_html() const { return html(R"(<span class="badge {}">{}</span>)", css_class(), name); }

Html shape_maps(const std::vector<MapPoint>& points, const std::vector<Badge>& badges) {
  const Axis m{"m", &Problem::m};
  const Axis n{"n", &Problem::n};
  const Axis k{"k", &Problem::k};
  return html("<div class=\"maps\">{}{}{}</div>\n", shape_map(points, badges, m, n), shape_map(points, badges, m, k),
              shape_map(points, badges, n, k));
}

Html tree_picture(const Tree& tree, const std::vector<ShapeResult>& shapes) {
  return html("<div class=\"scroll\">{}</div>\n", TreePainter(tree, shapes).paint());
}

Html size_chart(const std::vector<SizeScore>& sizes) {
  constexpr int kLeft = 84;
  constexpr int kStep = 84;
  constexpr int kTop = 24;
  constexpr int kHeight = 180;
  double least = 0.95;
  for (const SizeScore& size : sizes) least = std::min({least, size.fitted, size.held_out.value_or(1)});
  const double span = std::ceil((1 - least) * 20) / 20;
  const auto y_of = [&](double share) { return kTop + kHeight * (1 - share) / span; };
  const int width = kLeft + kStep * static_cast<int>(sizes.size() - 1) + 40;

  Html content;
  for (int line = 0; line <= 5; ++line) {
    const double share = 1 - span * line / 5;
    content +=
        html(R"(<path class="grid" d="M46 {0:.1f}H{1}"/><text class="tick end" x="40" y="{0:.1f}">{2:.0f}%</text>)",
             y_of(share), width, 100 * share);
  }
  const auto plot = [&](const char* kind, int label_offset, const auto& share_of) {
    Html dots;
    std::string line;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const std::optional<double> share = share_of(sizes[i]);
      if (!share) continue;
      const std::size_t x = kLeft + kStep * i;
      line += fmt::format("{},{:.1f} ", x, y_of(*share));
      dots += html(R"(<circle cx="{0}" cy="{1:.1f}" r="4"/><text x="{0}" y="{2:.1f}">{3:.1f}</text>)", x, y_of(*share),
                   y_of(*share) + label_offset, 100 * *share);
    }
    content += html(R"(<g class="{}"><polyline points="{}"/>{}</g>)", kind, line, dots);
  };
  plot("fitted", -13, [](const SizeScore& size) { return size.fitted; });
  plot("held-out", 14, [](const SizeScore& size) { return size.held_out; });
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    content += html(R"(<text class="tick" x="{}" y="{}">{}</text>)", kLeft + kStep * i, kTop + kHeight + 30,
                    sizes[i].max_kernels);
  }
  content += html(R"(<text class="axis" x="{}" y="{}">--max-kernels</text>)", (width + 46) / 2, kTop + kHeight + 48);
  return picture("sizes", width, kTop + kHeight + 58, "Score by number of configurations", content);
}

}  // namespace gemmsmith
