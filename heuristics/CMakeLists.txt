# Reading a model and choosing from it is a target of its own, since that is all that the runtime library needs.
gemmsmith_module(model
  selector/architecture.cpp
  selector/cost_formula.cpp
  selector/dispatch.cpp
  selector/generic.cpp
  selector/included.cpp
  selector/model.cpp
  selector/model_file.cpp
  selector/verification.cpp)
target_link_libraries(gemmsmith_model PUBLIC $<BUILD_INTERFACE:gemmsmith::kernels> $<INSTALL_INTERFACE:gemmsmith::spec>)
gemmsmith_embed(gemmsmith_model embedded_models "${CMAKE_CURRENT_SOURCE_DIR}/selector/included" *.json)
gemmsmith_embed(gemmsmith_model embedded_chips "${CMAKE_CURRENT_SOURCE_DIR}/selector" chips.json)
gemmsmith_embed(gemmsmith_model embedded_generic_rules "${CMAKE_CURRENT_SOURCE_DIR}/selector" generic.json)
if(GEMMSMITH_DEVICE_ONLY)
  return()
endif()

gemmsmith_module(heuristics
  fit/candidates.cpp
  fit/estimate.cpp
  fit/evidence_pruning.cpp
  fit/failures.cpp
  fit/fallback.cpp
  fit/features.cpp
  fit/fitted_tree.cpp
  fit/gaps.cpp
  fit/previous.cpp
  fit/fit_model.cpp
  fit/fit_tree.cpp
  fit/forest.cpp
  fit/formulas.cpp
  fit/grow.cpp
  fit/least_squares.cpp
  fit/nearby.cpp
  fit/objective.cpp
  fit/packings.cpp
  fit/portfolio.cpp
  fit/score.cpp
  fit/shortlist.cpp
  fit/splits.cpp
  fit/teacher.cpp
  fit/training_set.cpp
  fit/verdict.cpp
  fit/verified_builds.cpp
  fit/verified_problems.cpp
  timings/origin.cpp
  timings/standings.cpp
  timings/table.cpp
  timings/timings.cpp
  timings/winners.cpp)
target_link_libraries(gemmsmith_heuristics PUBLIC gemmsmith::model PRIVATE Eigen3::Eigen Threads::Threads)
if(GEMMSMITH_SANITIZE)
  # The fit's inner loops are most of a sanitized test run. A bad pointer in them still meets AddressSanitizer.
  target_compile_options(gemmsmith_heuristics PRIVATE -O2 -fno-sanitize=alignment,null,object-size,pointer-overflow)
endif()
