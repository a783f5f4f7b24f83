# Reading a model and choosing from it is a target of its own, since that is all that the runtime library needs.
gemmsmith_module(model
  acl/decision.cpp
  acl/gpus.cpp
  acl/leaf.cpp
  acl/mlgo_model.cpp
  acl/mlgo_parser.cpp
  acl/mlgo_writer.cpp
  model/architecture.cpp
  model/dispatch.cpp
  model/generic.cpp
  model/included.cpp
  model/model.cpp
  model/model_file.cpp
  model/path_facts.cpp
  model/verification.cpp)
target_link_libraries(gemmsmith_model PUBLIC $<BUILD_INTERFACE:gemmsmith::kernels> $<INSTALL_INTERFACE:gemmsmith::spec>)
gemmsmith_embed(gemmsmith_model embedded_models "${CMAKE_CURRENT_SOURCE_DIR}/model/included" *.json)
gemmsmith_embed(gemmsmith_model embedded_chips "${CMAKE_CURRENT_SOURCE_DIR}/model" chips.json)
gemmsmith_embed(gemmsmith_model embedded_generic_rules "${CMAKE_CURRENT_SOURCE_DIR}/model" generic.json)
if(GEMMSMITH_DEVICE_ONLY)
  return()
endif()

gemmsmith_module(heuristics
  acl/limits.cpp
  fit/distillation.cpp
  fit/evidence_pruning.cpp
  fit/failures.cpp
  fit/features.cpp
  fit/fit_model.cpp
  fit/fit_tree.cpp
  fit/forest.cpp
  fit/grow.cpp
  fit/objective.cpp
  fit/packings.cpp
  fit/portfolio.cpp
  fit/score.cpp
  fit/shortlist.cpp
  fit/splits.cpp
  fit/training_set.cpp
  fit/verdict.cpp
  table/cells.cpp
  table/estimate.cpp
  table/nearby.cpp
  table/standings.cpp
  table/table.cpp
  table/verified_problems.cpp)
target_link_libraries(gemmsmith_heuristics PUBLIC gemmsmith::model PRIVATE Threads::Threads)
if(GEMMSMITH_SANITIZE)
  # The fit's inner loops are most of a sanitized test run. A bad pointer in them still meets AddressSanitizer.
  target_compile_options(gemmsmith_heuristics PRIVATE -O2 -fno-sanitize=alignment,null,object-size,pointer-overflow)
endif()
