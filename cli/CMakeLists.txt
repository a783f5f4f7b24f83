add_executable(gemmsmith
  audit.cpp
  bench.cpp
  check.cpp
  closing_audit.cpp
  compare.cpp
  config_file.cpp
  devices.cpp
  export.cpp
  families.cpp
  fit.cpp
  flags.cpp
  generate.cpp
  import.cpp
  interruption.cpp
  main.cpp
  merge.cpp
  output.cpp
  precompile.cpp
  query.cpp
  report.cpp
  results_folder.cpp
  run.cpp
  shapes.cpp
  source.cpp
  time.cpp
  tune.cpp
  workload_flags.cpp)
target_link_libraries(gemmsmith PRIVATE gemmsmith::tuner gemmsmith::report gemmsmith::workloads CLI11::CLI11)
# CLI11 is slow to optimise, and nothing here has to be fast.
if(GEMMSMITH_SANITIZE)
  target_compile_options(gemmsmith PRIVATE -O0)
else()
  target_compile_options(gemmsmith PRIVATE -O1)
endif()
add_dependencies(gemmsmith gemmsmith-worker)
