gemmsmith_module(codegen
  launch.cpp
  summary.cpp
  cpp/cost_formula.cpp
  cpp/dispatch.cpp
  cpp/header.cpp
  cpp/text.cpp)
target_link_libraries(gemmsmith_codegen PUBLIC gemmsmith::heuristics)
gemmsmith_embed(gemmsmith_codegen embedded_header_template "${CMAKE_CURRENT_SOURCE_DIR}/cpp" selector.hpp.in)
