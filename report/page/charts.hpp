// The pictures of a report, as SVG. Their styles are in report.html.in.
#pragma once

#include <string>
#include <vector>

#include "report/assessment.hpp"
#include "report/page/html.hpp"

namespace gemmsmith {

/// A choice or a family, which has a colour and a short name so that the colour is not all there is to go by.
struct Badge {
  std::string name;
  std::size_t colour;

  /// A, B, C and so on.
  static Badge of_choice(std::size_t index);
  [[nodiscard]] Html inline_html() const;
  [[nodiscard]] std::string css_class() const;
};

/// An SVG element of the class `kind`. `label` is for screen readers.
Html picture(const char* kind, int width, int height, const std::string& label, const Html& content);

struct MapPoint {
  Problem problem;
  std::size_t badge;
};

/// For each two of m, n and k: a square for each factor of two, with the badge that most of its points have.
Html shape_maps(const std::vector<MapPoint>& points, const std::vector<Badge>& badges);

/// `shapes` gives each leaf its number of shapes.
Html tree_picture(const Tree& tree, const std::vector<ShapeResult>& shapes);

Html size_chart(const std::vector<SizeScore>& sizes);

}  // namespace gemmsmith
