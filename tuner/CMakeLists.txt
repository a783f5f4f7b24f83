gemmsmith_module(protocol protocol.cpp)
target_link_libraries(gemmsmith_protocol PUBLIC gemmsmith::spec)

gemmsmith_module(worker
  worker/checks.cpp
  worker/contender.cpp
  worker/cublas.cpp
  worker/elements.cpp
  worker/fixture.cpp
  worker/host.cpp
  worker/inputs.cpp
  worker/laboratory.cpp
  worker/openblas.cpp
  worker/self_check.cpp)
target_link_libraries(gemmsmith_worker PUBLIC gemmsmith::runtime gemmsmith::protocol PRIVATE ${CMAKE_DL_LIBS})
if(TARGET PkgConfig::clblast)
  target_sources(gemmsmith_worker PRIVATE worker/clblast.cpp)
  target_link_libraries(gemmsmith_worker PRIVATE PkgConfig::clblast)
  target_compile_definitions(gemmsmith_worker PRIVATE GEMMSMITH_CLBLAST_VERSION="${clblast_VERSION}")
else()
  target_sources(gemmsmith_worker PRIVATE worker/no_clblast.cpp)
endif()
# Lets the compiler vectorise the checks, which read every element of every result.
target_compile_options(gemmsmith_worker PRIVATE -fno-trapping-math)

add_executable(gemmsmith-worker worker/main.cpp)
target_link_libraries(gemmsmith-worker PRIVATE gemmsmith::worker Threads::Threads)

if(GEMMSMITH_DEVICE_ONLY)
  return()
endif()

gemmsmith_module(workload workload/blas_call.cpp workload/blas_log.cpp workload/shapes_csv.cpp workload/workload.cpp)
target_link_libraries(gemmsmith_workload PUBLIC gemmsmith::spec PRIVATE gemmsmith::database)
gemmsmith_embed(gemmsmith_workload embedded_workloads "${CMAKE_CURRENT_SOURCE_DIR}/workload/builtin" *.csv)

gemmsmith_module(search
  search/breeder.cpp
  search/drift.cpp
  search/edges.cpp
  search/ledger.cpp
  search/search.cpp
  search/shapes.cpp
  search/shard.cpp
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
  session/device_claim.cpp
  session/lineup.cpp
  session/live_device.cpp
  session/process.cpp
  session/progress.cpp
  session/replay.cpp
  session/tuned_clblast.cpp
  session/tuning.cpp
  session/worker_client.cpp
  session/worker_link.cpp)
target_link_libraries(gemmsmith_session PUBLIC gemmsmith::search gemmsmith::database gemmsmith::protocol Threads::Threads)

add_executable(gemmsmith
  cli/bench.cpp
  cli/compare.cpp
  cli/config_file.cpp
  cli/devices.cpp
  cli/export.cpp
  cli/fit.cpp
  cli/flags.cpp
  cli/generate.cpp
  cli/import.cpp
  cli/interruption.cpp
  cli/main.cpp
  cli/merge.cpp
  cli/output.cpp
  cli/query.cpp
  cli/report.cpp
  cli/run.cpp
  cli/shapes.cpp
  cli/tune.cpp)
target_link_libraries(gemmsmith PRIVATE gemmsmith::session gemmsmith::codegen gemmsmith::workload CLI11::CLI11)
target_compile_options(gemmsmith PRIVATE -O1)  # CLI11 is slow to optimise, and nothing here has to be fast
add_dependencies(gemmsmith gemmsmith-worker)
