gemmsmith_module(codegen
  summary.cpp
  templates.cpp
  words.cpp
  cpp/dispatch.cpp
  cpp/header.cpp
  cpp/text.cpp
  mlgo/mlgo.cpp
  mlgo/tree.cpp
  report/charts.cpp
  report/html.cpp
  report/report.cpp)
target_link_libraries(gemmsmith_codegen PUBLIC gemmsmith::heuristics)
gemmsmith_embed(gemmsmith_codegen embedded_templates "${CMAKE_CURRENT_SOURCE_DIR}" *.in)
