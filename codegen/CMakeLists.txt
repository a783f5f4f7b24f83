gemmsmith_module(codegen cpp_dispatch.cpp cpp_header.cpp cpp_text.cpp mlgo.cpp mlgo_tree.cpp summary.cpp)
target_link_libraries(gemmsmith_codegen PUBLIC gemmsmith::heuristics)
gemmsmith_embed(gemmsmith_codegen embedded_templates "${CMAKE_CURRENT_SOURCE_DIR}" *.in)
