# A target of its own, since the tuner speaks it and must never load OpenCL.
gemmsmith_module(protocol protocol.cpp)
target_link_libraries(gemmsmith_protocol PUBLIC gemmsmith::core)

gemmsmith_module(worker
  backend.cpp
  cold_cache.cpp
  cubin.cpp
  device_runner.cpp
  fixture_cache.cpp
  device_lock.cpp
  host.cpp
  library_epilogue.cpp
  prepared_gemm.cpp
  queues.cpp
  timeline.cpp
  timer.cpp)
target_link_libraries(gemmsmith_worker PUBLIC gemmsmith::runtime gemmsmith::protocol PRIVATE ${CMAKE_DL_LIBS})

# The back ends belong to the program itself: nothing refers to them, so a linker would leave them in an archive.
add_executable(gemmsmith-worker main.cpp backends/acl.cpp backends/cublas.cpp backends/onednn.cpp backends/openblas.cpp)
target_link_libraries(gemmsmith-worker PRIVATE gemmsmith::worker gemmsmith::acl_format Threads::Threads ${CMAKE_DL_LIBS})
if(TARGET PkgConfig::clblast)
  target_sources(gemmsmith-worker PRIVATE backends/clblast.cpp)
  target_link_libraries(gemmsmith-worker PRIVATE PkgConfig::clblast)
  target_compile_definitions(gemmsmith-worker PRIVATE GEMMSMITH_CLBLAST_VERSION="${clblast_VERSION}")
endif()
