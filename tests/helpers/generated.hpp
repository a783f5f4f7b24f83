// Generates a model's selector in each language, and runs it.
#pragma once

#include <string>
#include <vector>

#include "core/problem.hpp"

namespace gemmsmith::testing {

struct Question {
  std::string device;
  Problem problem;
  std::string version = {};  ///< of the device
};

/// An answer is a match, a space and a configuration. `claims` are C++ about the header, whose namespace is `gs` there.
void check_all_languages(const std::string& model_file, const std::vector<Question>& questions,
                         const std::vector<std::string>& answers, const std::string& claims = "");

}  // namespace gemmsmith::testing
