gemmsmith_module(kernels
  arguments.cpp
  catalog.cpp
  edges.cpp
  fixed_layout.cpp
  footprint.cpp
  kernel.cpp
  launch_plan.cpp
  layer_plan.cpp
  macros.cpp
  manifest.cpp
  offset_mover.cpp
  packing.cpp
  resizer.cpp
  revision.cpp
  rhs_copy.cpp
  work_group.cpp)
target_link_libraries(gemmsmith_kernels PUBLIC gemmsmith::core)
gemmsmith_embed(gemmsmith_kernels embedded_families "${CMAKE_CURRENT_SOURCE_DIR}/families" *.json *.cl)
