# Reading a model and choosing from it, which is all that the runtime library needs.
gemmsmith_module(model model/architecture.cpp model/dispatch.cpp model/included.cpp model/model.cpp model/model_file.cpp)
target_link_libraries(gemmsmith_model PUBLIC gemmsmith::spec)
gemmsmith_embed(gemmsmith_model embedded_models "${CMAKE_CURRENT_SOURCE_DIR}/model/included" *.json)
if(GEMMSMITH_DEVICE_ONLY)
  return()
endif()

gemmsmith_module(heuristics
  acl.cpp
  assessment.cpp
  cells.cpp
  compare.cpp
  distil.cpp
  estimate.cpp
  evaluate.cpp
  features.cpp
  fit.cpp
  forest.cpp
  grow.cpp
  lesson.cpp
  nearby.cpp
  noise.cpp
  portfolio.cpp
  score.cpp
  shortlist.cpp
  splits.cpp
  table.cpp)
target_link_libraries(gemmsmith_heuristics PUBLIC gemmsmith::model PRIVATE Threads::Threads)
