# A project of its own, which knows gemmsmith only as an installed package.
cmake_minimum_required(VERSION 3.20)
project(application CXX)

find_package(gemmsmith 0.1 REQUIRED)

add_executable(application main.cpp)
target_link_libraries(application PRIVATE gemmsmith::runtime)
gemmsmith_generate_selector(application MODEL "${MODEL}" NAMESPACE app::gemm)
