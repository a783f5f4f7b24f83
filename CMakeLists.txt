cmake_minimum_required(VERSION 3.25)
project(gemmsmith VERSION 0.1.0 LANGUAGES C CXX)

option(GEMMSMITH_BUILD_TESTS "Build the tests" ON)
option(GEMMSMITH_DEVICE_ONLY "Build only the worker and the runtime library, for a board or a phone" OFF)
option(GEMMSMITH_SANITIZE "With Clang: AddressSanitizer, UBSan, and the fuzz targets" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The two programs lie side by side, which is how gemmsmith finds its worker.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # so that an application's shared library can hold the runtime
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -fno-semantic-interposition)
add_compile_definitions(GEMMSMITH_VERSION="${PROJECT_VERSION}")
if(GEMMSMITH_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

# gemmsmith_module(NAME SOURCE...) makes the library gemmsmith::NAME. Includes are written from the project's root.
function(gemmsmith_module name)
  add_library(gemmsmith_${name} STATIC ${ARGN})
  add_library(gemmsmith::${name} ALIAS gemmsmith_${name})
  target_include_directories(gemmsmith_${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
  set_target_properties(gemmsmith_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

add_subdirectory(kernels)
add_subdirectory(heuristics)
if(NOT GEMMSMITH_DEVICE_ONLY)
  add_subdirectory(database)
  add_subdirectory(codegen)
endif()
add_subdirectory(tuner)
include(cmake/install.cmake)

add_executable(gemmsmith-example EXCLUDE_FROM_ALL docs/example_app/main.cpp)
target_link_libraries(gemmsmith-example PRIVATE gemmsmith::runtime)

if(GEMMSMITH_BUILD_TESTS AND NOT GEMMSMITH_DEVICE_ONLY)
  enable_testing()
  add_subdirectory(tests)
endif()
