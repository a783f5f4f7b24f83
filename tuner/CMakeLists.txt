gemmsmith_module(workload workload/shapes_csv.cpp workload/workload.cpp)
target_link_libraries(gemmsmith_workload PUBLIC gemmsmith::spec PRIVATE gemmsmith::database)
gemmsmith_embed(gemmsmith_workload embedded_workloads "${CMAKE_CURRENT_SOURCE_DIR}/workload/builtin" *.csv)

gemmsmith_module(protocol protocol.cpp)
target_link_libraries(gemmsmith_protocol PUBLIC gemmsmith::spec)

gemmsmith_module(search
  search/breeder.cpp
  search/drift.cpp
  search/edges.cpp
  search/ledger.cpp
  search/search.cpp
  search/shapes.cpp
  search/space.cpp
  search/surrogate.cpp
  search/survey.cpp
  search/sweep.cpp)
target_link_libraries(gemmsmith_search PUBLIC gemmsmith::heuristics)

gemmsmith_module(session
  session/bench.cpp
  session/budget.cpp
  session/compile_pool.cpp
  session/device_choice.cpp
  session/lineup.cpp
  session/live_device.cpp
  session/process.cpp
  session/progress.cpp
  session/replay.cpp
  session/tuned_clblast.cpp
  session/tuning.cpp
  session/worker_client.cpp)
target_link_libraries(gemmsmith_session PUBLIC gemmsmith::search gemmsmith::database gemmsmith::protocol Threads::Threads)

gemmsmith_module(worker
  worker/checks.cpp
  worker/clblast.cpp
  worker/contender.cpp
  worker/cublas.cpp
  worker/elements.cpp
  worker/fixture.cpp
  worker/host.cpp
  worker/inputs.cpp
  worker/laboratory.cpp
  worker/openblas.cpp
  worker/self_check.cpp)
target_link_libraries(gemmsmith_worker
  PUBLIC gemmsmith::runtime gemmsmith::protocol PRIVATE PkgConfig::clblast ${CMAKE_DL_LIBS})
target_compile_definitions(gemmsmith_worker PRIVATE GEMMSMITH_CLBLAST_VERSION="${clblast_VERSION}")
# Lets the compiler vectorise the checks, which read every element of every result.
target_compile_options(gemmsmith_worker PRIVATE -fno-trapping-math)

add_executable(gemmsmith-worker worker/main.cpp)
target_link_libraries(gemmsmith-worker PRIVATE gemmsmith::worker Threads::Threads)

add_executable(gemmsmith
  cli/bench.cpp
  cli/devices.cpp
  cli/export.cpp
  cli/fit.cpp
  cli/flags.cpp
  cli/generate.cpp
  cli/import.cpp
  cli/interruption.cpp
  cli/main.cpp
  cli/output.cpp
  cli/query.cpp
  cli/run.cpp
  cli/shapes.cpp
  cli/tune.cpp)
target_link_libraries(gemmsmith PRIVATE gemmsmith::session gemmsmith::codegen gemmsmith::workload CLI11::CLI11)
add_dependencies(gemmsmith gemmsmith-worker)
