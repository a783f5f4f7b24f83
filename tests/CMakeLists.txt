find_package(Catch2 REQUIRED)
include(Catch)

add_executable(gemmsmith-tests
  cli/cli_test.cpp
  cli/inputs_test.cpp
  cli/layers_test.cpp
  cli/options_test.cpp
  cli/own_kernels_test.cpp
  cli/results_folder_test.cpp
  cli/workbench_test.cpp
  codegen/acl_test.cpp
  codegen/dispatch_test.cpp
  codegen/header_test.cpp
  codegen/mlgo_test.cpp
  core/expression_test.cpp
  core/problem_fields_test.cpp
  core/requantization_test.cpp
  database/database_test.cpp
  database/import_test.cpp
  database/merge_test.cpp
  database/store_test.cpp
  database/table_test.cpp
  helpers/allocations.cpp
  helpers/emulation.cpp
  helpers/family_check.cpp
  helpers/gemm_case.cpp
  helpers/generated.cpp
  helpers/made_up_device.cpp
  helpers/scripted.cpp
  helpers/shell.cpp
  helpers/synthetic.cpp
  heuristics/failures_test.cpp
  heuristics/fit_test.cpp
  heuristics/formulas_test.cpp
  heuristics/gpu_table_test.cpp
  heuristics/identity_test.cpp
  heuristics/included_test.cpp
  heuristics/mlgo_model_test.cpp
  heuristics/model_file_test.cpp
  heuristics/timing_table_test.cpp
  heuristics/verdict_test.cpp
  kernels/epilogue_test.cpp
  kernels/bf16x6_test.cpp
  kernels/families_test.cpp
  kernels/footprint_test.cpp
  kernels/found_kernels_test.cpp
  kernels/gpu_test.cpp
  kernels/layer_plan_test.cpp
  kernels/manifest_test.cpp
  kernels/oclgrind_test.cpp
  kernels/plan_test.cpp
  kernels/revision_test.cpp
  releases/fixtures_test.cpp
  report/compare_test.cpp
  report/report_test.cpp
  runtime/c_api_test.cpp
  runtime/cache_folder_test.cpp
  runtime/call_record_test.cpp
  runtime/callers_memory_test.cpp
  runtime/example_test.cpp
  runtime/layer_test.cpp
  runtime/runtime_test.cpp
  runtime/threads_test.cpp
  runtime/untried_test.cpp
  support/csv_test.cpp
  tuner/audit_test.cpp
  tuner/hunt_test.cpp
  tuner/bench_test.cpp
  tuner/budget_test.cpp
  tuner/check_test.cpp
  tuner/devices_test.cpp
  tuner/endurance_test.cpp
  tuner/external_test.cpp
  tuner/faults_test.cpp
  tuner/method_test.cpp
  tuner/noise_test.cpp
  tuner/ranges_test.cpp
  tuner/remote_test.cpp
  tuner/search_test.cpp
  tuner/session_test.cpp
  tuner/sweep_test.cpp
  tuner/spills_test.cpp
  tuner/verification_test.cpp
  worker/checks_test.cpp
  worker/timer_test.cpp
  workloads/domain_test.cpp
  workloads/log_test.cpp
  workloads/model_test.cpp
  workloads/workload_test.cpp)
target_link_libraries(gemmsmith-tests PRIVATE
  gemmsmith::c gemmsmith::report gemmsmith::tuner gemmsmith::worker gemmsmith::workloads Catch2::Catch2WithMain)
target_compile_definitions(gemmsmith-tests PRIVATE
  GEMMSMITH_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GEMMSMITH_BINARY_DIR="${PROJECT_BINARY_DIR}"
  GEMMSMITH_CXX="${CMAKE_CXX_COMPILER}")
# The tests' own code is not worth the optimiser's time, and the test command has ten minutes on two cores.
target_compile_options(gemmsmith-tests PRIVATE -O0)
add_library(gemmsmith-mock-driver MODULE helpers/mock_driver.cpp)
target_link_libraries(gemmsmith-mock-driver PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(gemmsmith-mock-driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_executable(gemmsmith-run-launch helpers/run_launch.cpp)
target_link_libraries(gemmsmith-run-launch PRIVATE OpenCL::OpenCL nlohmann_json::nlohmann_json)
target_compile_options(gemmsmith-run-launch PRIVATE -O0)
add_executable(gemmsmith-multiply helpers/multiply.cpp)
target_include_directories(gemmsmith-multiply PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(gemmsmith-multiply PRIVATE gemmsmith::c gemmsmith::core PkgConfig::clblast)
target_compile_options(gemmsmith-multiply PRIVATE -O0)
set_property(TARGET gemmsmith-run-launch gemmsmith-multiply APPEND PROPERTY COMPILE_DEFINITIONS CL_TARGET_OPENCL_VERSION=300)
add_executable(gemmsmith-microkernel "${PROJECT_SOURCE_DIR}/examples/microkernel/measure.cpp")
target_link_libraries(gemmsmith-microkernel PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(gemmsmith-microkernel PRIVATE -O2 -fopenmp-simd $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
add_dependencies(gemmsmith-tests gemmsmith-microkernel gemmsmith gemmsmith_clblast gemmsmith-mock-driver gemmsmith-multiply gemmsmith-run-launch)

# For ThreadSanitizer, whose build then needs no more than the runtime library.
add_executable(gemmsmith-thread-tests EXCLUDE_FROM_ALL runtime/threads_test.cpp)
target_link_libraries(gemmsmith-thread-tests PRIVATE gemmsmith::runtime Catch2::Catch2WithMain)

# Any build can compile the targets, so that the linters see them, but only one with Clang's libFuzzer can link them.
add_executable(gemmsmith-fuzz EXCLUDE_FROM_ALL fuzz/targets.cpp)
target_link_libraries(gemmsmith-fuzz PRIVATE gemmsmith::report gemmsmith::tuner gemmsmith::workloads -fsanitize=fuzzer)

set(cache "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache")
set(properties ENVIRONMENT "${cache}" SKIP_REGULAR_EXPRESSION "SKIPPED:")
catch_discover_tests(gemmsmith-tests TEST_SPEC "~[slow]~[.]" PROPERTIES ${properties} TIMEOUT 300)
catch_discover_tests(gemmsmith-tests TEST_SPEC "[slow]" PROPERTIES ${properties} TIMEOUT 900 LABELS slow)

# Debian's onnx package is for the system's Python, which need not be the first in PATH.
find_program(GEMMSMITH_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME "ONNX models give their shapes" COMMAND "${GEMMSMITH_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/scripts/onnx_shapes_test.py")
set_tests_properties("ONNX models give their shapes" PROPERTIES ENVIRONMENT "GEMMSMITH=${PROJECT_BINARY_DIR}/gemmsmith")
add_test(NAME "all that the manual shows is there"
  COMMAND "${GEMMSMITH_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/manual/surface_test.py" "${PROJECT_BINARY_DIR}")
set_tests_properties("all that the manual shows is there" PROPERTIES ENVIRONMENT "${cache}")
add_test(NAME "the check of the layers finds a wrong include"
  COMMAND "${GEMMSMITH_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/scripts/check_layers_test.py")
