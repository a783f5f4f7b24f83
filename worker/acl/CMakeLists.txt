# libgemmsmith_acl.so, a project of its own, since gemmsmith builds without Arm Compute Library.
# scripts/with_driver.sh builds it; docs/acl.md says how to do that for another release of the library.
cmake_minimum_required(VERSION 3.25)
project(gemmsmith_acl LANGUAGES CXX)

set(ACL_SOURCES "" CACHE PATH "The sources of Arm Compute Library")
set(ACL_ARCHIVE "" CACHE FILEPATH "Its libarm_compute-static.a, built with opencl=1 and embed_kernels=1")
if(NOT EXISTS "${ACL_SOURCES}/arm_compute" OR NOT EXISTS "${ACL_ARCHIVE}")
  message(FATAL_ERROR "Set ACL_SOURCES and ACL_ARCHIVE")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_UNITY_BUILD ON)  # nearly all the time goes to the library's headers
add_library(gemmsmith_acl MODULE driver_hooks.cpp library.cpp library_gemm.cpp older_systems.cpp)
target_include_directories(gemmsmith_acl PRIVATE ../.. ../../core/include)
target_include_directories(gemmsmith_acl SYSTEM PRIVATE "${ACL_SOURCES}" "${ACL_SOURCES}/include")
target_compile_definitions(gemmsmith_acl PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_compile_options(gemmsmith_acl PRIVATE -O1 -Wall -Wextra -Wconversion -Wshadow)
target_link_libraries(gemmsmith_acl PRIVATE "${ACL_ARCHIVE}" ${CMAKE_DL_LIBS})
target_link_options(gemmsmith_acl PRIVATE -s LINKER:--no-undefined "LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map")
