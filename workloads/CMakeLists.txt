gemmsmith_module(workloads blas_call.cpp blas_log.cpp ranges.cpp shapes_csv.cpp workload.cpp)
target_link_libraries(gemmsmith_workloads PUBLIC gemmsmith::database)
gemmsmith_embed(gemmsmith_workloads embedded_workloads "${CMAKE_CURRENT_SOURCE_DIR}/builtin" *.csv)
