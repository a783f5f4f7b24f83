# A project of its own, which knows gemmsmith only as a git URL.
cmake_minimum_required(VERSION 3.25)
project(application C CXX)

include(FetchContent)
FetchContent_Declare(gemmsmith GIT_REPOSITORY "${URL}" GIT_TAG "${COMMIT}")
FetchContent_MakeAvailable(gemmsmith)

add_executable(in_c "${gemmsmith_SOURCE_DIR}/examples/c/main.c")
target_link_libraries(in_c PRIVATE gemmsmith::c)
add_executable(in_cpp "${gemmsmith_SOURCE_DIR}/examples/app/main.cpp")
target_link_libraries(in_cpp PRIVATE gemmsmith::runtime)
