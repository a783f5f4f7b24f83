gemmsmith_module(heuristics
  evaluate.cpp
  features.cpp
  fit.cpp
  grow.cpp
  model.cpp
  model_file.cpp
  portfolio.cpp
  table.cpp)
target_link_libraries(gemmsmith_heuristics PUBLIC gemmsmith::spec)
