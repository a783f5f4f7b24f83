cmake_minimum_required(VERSION 3.25)
project(gemmsmith VERSION 0.3.0 LANGUAGES C CXX)

option(GEMMSMITH_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GEMMSMITH_DEVICE_ONLY "Build only the worker and the runtime library, for a board or a phone" OFF)
option(GEMMSMITH_LOAD_OPENCL "Load the OpenCL driver at run time instead of linking it, as Android needs" OFF)
set(GEMMSMITH_SANITIZE "" CACHE STRING "With Clang: the sanitizers to build with, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The two programs lie side by side, which is how gemmsmith finds its worker.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # so that an application's shared library can hold the runtime
set(CMAKE_UNITY_BUILD_BATCH_SIZE 24 CACHE STRING "With CMAKE_UNITY_BUILD: most files that are compiled as one")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -fno-semantic-interposition)
add_compile_definitions(GEMMSMITH_VERSION="${PROJECT_VERSION}")
if(GEMMSMITH_SANITIZE)
  add_compile_options(-fsanitize=${GEMMSMITH_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${GEMMSMITH_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/module.cmake)

# A folder may include only those before it, which scripts/check_layers.py holds it to.
set(layers support core kernels heuristics runtime workloads codegen acl database report worker tuner cli)
if(GEMMSMITH_DEVICE_ONLY)
  list(REMOVE_ITEM layers database workloads codegen report tuner cli)
endif()
foreach(layer IN LISTS layers)
  add_subdirectory(${layer})
endforeach()
# These spend no time worth optimising for, and the optimiser would double the time of their build.
foreach(target IN ITEMS gemmsmith-worker gemmsmith_acl gemmsmith_acl_format gemmsmith_c gemmsmith_clblast
                        gemmsmith_codegen gemmsmith_model gemmsmith_protocol gemmsmith_report gemmsmith_tuner
                        gemmsmith_workloads)
  if(TARGET ${target})
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
endforeach()
# With the sanitizers' checks, the optimiser takes longer than the tests spend in these.
if(GEMMSMITH_SANITIZE)
  foreach(target IN ITEMS gemmsmith-worker gemmsmith_acl gemmsmith_acl_format gemmsmith_codegen gemmsmith_database
                          gemmsmith_protocol gemmsmith_report gemmsmith_runtime gemmsmith_tuner gemmsmith_workloads)
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
endif()
if(SKBUILD)
  include(cmake/wheel.cmake)
else()
  include(cmake/install.cmake)
endif()

add_executable(gemmsmith-example EXCLUDE_FROM_ALL examples/app/main.cpp)
target_link_libraries(gemmsmith-example PRIVATE gemmsmith::runtime)

add_executable(gemmsmith-draw-shapes EXCLUDE_FROM_ALL benchmarks/draw_shapes.cpp)
target_link_libraries(gemmsmith-draw-shapes PRIVATE gemmsmith::workloads)
add_executable(gemmsmith-time-check EXCLUDE_FROM_ALL benchmarks/time_check.cpp)
target_link_libraries(gemmsmith-time-check PRIVATE gemmsmith::runtime)
add_executable(gemmsmith-measure-error EXCLUDE_FROM_ALL benchmarks/measure_error.cpp worker/backends/cublas.cpp)
target_link_libraries(gemmsmith-measure-error PRIVATE gemmsmith::worker)
if(TARGET PkgConfig::clblast)
  add_executable(gemmsmith-time-clblast EXCLUDE_FROM_ALL scripts/time_clblast.cpp)
  target_link_libraries(gemmsmith-time-clblast PRIVATE PkgConfig::clblast OpenCL::OpenCL)
  add_executable(gemmsmith-time-calls EXCLUDE_FROM_ALL benchmarks/time_calls.cpp)
  target_link_libraries(gemmsmith-time-calls PRIVATE gemmsmith::runtime gemmsmith::c gemmsmith_clblast)
endif()

add_executable(gemmsmith-planned-builds EXCLUDE_FROM_ALL scripts/drivers/planned_builds.cpp)
target_link_libraries(gemmsmith-planned-builds PRIVATE gemmsmith::kernels)

if(GEMMSMITH_BUILD_TESTS AND NOT GEMMSMITH_DEVICE_ONLY)
  enable_testing()
  add_subdirectory(tests)
endif()
