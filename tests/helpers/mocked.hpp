// Commands that run on the real CPU driver, with some of its answers replaced. mock_driver.cpp explains the settings.
#pragma once

#include <fmt/format.h>

#include "runtime/opencl.hpp"
#include "tests/helpers/shell.hpp"

namespace gemmsmith::testing {

inline std::string answers(cl_device_info query, const std::string& text) {
  return fmt::format("MOCK_TEXT_{:X}={}", query, text);
}

inline std::string answers(cl_device_info query, std::int64_t number) {
  return fmt::format("MOCK_NUMBER_{:X}={}", query, number);
}

/// `program` and its arguments, as a command.
inline std::vector<std::string> mocked(std::vector<std::string> settings, const std::vector<std::string>& program) {
  settings.insert(settings.begin(), {"env", "LD_PRELOAD=" + built_program("libgemmsmith-mock-driver.so")});
  settings.push_back(built_program(program.front()));
  settings.insert(settings.end(), program.begin() + 1, program.end());
  return settings;
}

}  // namespace gemmsmith::testing
