gemmsmith_module(heuristics
  distil.cpp
  evaluate.cpp
  features.cpp
  fit.cpp
  forest.cpp
  grow.cpp
  model.cpp
  model_file.cpp
  portfolio.cpp
  table.cpp)
target_link_libraries(gemmsmith_heuristics PUBLIC gemmsmith::spec)
