gemmsmith_module(core
  bounds.cpp
  config.cpp
  data_type.cpp
  device.cpp
  epilogue.cpp
  expression.cpp
  expression_text.cpp
  family.cpp
  match.cpp
  outcome.cpp
  precompiled.cpp
  path_facts.cpp
  problem.cpp
  problem_fields.cpp
  range.cpp
  requantization.cpp
  timing_method.cpp
  transposes.cpp
  variables.cpp)
target_include_directories(gemmsmith_core PUBLIC include)
target_link_libraries(gemmsmith_core PUBLIC gemmsmith::support)
