gemmsmith_module(codegen
  launch.cpp
  summary.cpp
  source/code.cpp
  source/devices.cpp
  source/formulas.cpp
  source/selector.cpp
  source/syntax.cpp
  source/text.cpp
  source/trees.cpp
  source/words.cpp)
target_link_libraries(gemmsmith_codegen PUBLIC gemmsmith::heuristics)
gemmsmith_embed(gemmsmith_codegen embedded_selector_templates "${CMAKE_CURRENT_SOURCE_DIR}/source" *.in)
