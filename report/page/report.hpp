// One HTML page on how well a model does. It has no scripts and loads nothing.
#pragma once

#include <string>
#include <vector>

#include "report/assessment.hpp"

namespace gemmsmith {

struct ReportSection {
  TunedTree selector;
  Device timed_on;  ///< whose driver may not be the selector's
  Assessment assessment;
};

std::string html_report(const std::vector<ReportSection>& sections);

}  // namespace gemmsmith
