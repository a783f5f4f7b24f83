// Runs multiply.cpp, with the drop-in and the mock of another driver preloaded.
#pragma once

#include "tests/helpers/mocked.hpp"
#include "tests/helpers/scripted.hpp"

namespace gemmsmith::testing {

/// It has no cache folder unless the settings give one. PoCL keeps its builds all the same, which saves most of the
/// time.
inline Finished multiplied(const Words& settings, const Words& arguments) {
  Words command{"env",
                "-u",
                "HOME",
                "-u",
                "XDG_CACHE_HOME",
                "POCL_CACHE_DIR=" + built_program("tests/cache/pocl/kcache"),
                fmt::format("LD_PRELOAD={}:{}", built_program("libgemmsmith-mock-driver.so"),
                            built_program("lib/libgemmsmith_clblast.so"))};
  command.insert(command.end(), settings.begin(), settings.end());
  command.push_back(built_program("gemmsmith-multiply"));
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_program(command);
}

}  // namespace gemmsmith::testing
