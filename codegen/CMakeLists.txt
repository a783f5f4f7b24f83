gemmsmith_module(codegen
  charts.cpp
  cpp_dispatch.cpp
  cpp_header.cpp
  cpp_text.cpp
  html.cpp
  mlgo.cpp
  mlgo_tree.cpp
  report.cpp
  summary.cpp
  templates.cpp)
target_link_libraries(gemmsmith_codegen PUBLIC gemmsmith::heuristics)
gemmsmith_embed(gemmsmith_codegen embedded_templates "${CMAKE_CURRENT_SOURCE_DIR}" *.in)
