# The library's names and its .mlgo format are a target of their own, since the worker needs them on a board too.
gemmsmith_module(acl_format
  gpus.cpp
  leaf.cpp
  mlgo_parser.cpp
  mlgo_writer.cpp)
target_link_libraries(gemmsmith_acl_format PUBLIC gemmsmith::model)
if(GEMMSMITH_DEVICE_ONLY)
  return()
endif()

gemmsmith_module(acl
  decision.cpp
  export.cpp
  fit_target.cpp
  matmul_export.cpp
  mlgo_export.cpp
  mlgo_model.cpp
  source_export.cpp)
target_link_libraries(gemmsmith_acl PUBLIC gemmsmith::acl_format gemmsmith::codegen)
