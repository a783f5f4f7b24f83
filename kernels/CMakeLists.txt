gemmsmith_module(spec
  spec/averages.cpp
  spec/bounds.cpp
  spec/catalog.cpp
  spec/config.cpp
  spec/data_type.cpp
  spec/device.cpp
  spec/expression.cpp
  spec/expression_text.cpp
  spec/family.cpp
  spec/files.cpp
  spec/json.cpp
  spec/json_field.cpp
  spec/kernel.cpp
  spec/manifest.cpp
  spec/outcome.cpp
  spec/plan.cpp
  spec/problem.cpp
  spec/requantization.cpp
  spec/timings.cpp
  spec/variables.cpp
  spec/work_group.cpp)
target_include_directories(gemmsmith_spec PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
if(NOT GEMMSMITH_DEVICE_ONLY)
  target_link_libraries(gemmsmith_spec PUBLIC fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  target_include_directories(gemmsmith_spec SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
endif()
target_compile_definitions(gemmsmith_spec PRIVATE XXH_INLINE_ALL)  # one library fewer for applications
gemmsmith_embed(gemmsmith_spec embedded_families "${CMAKE_CURRENT_SOURCE_DIR}/families" manifest.json *.cl)

gemmsmith_module(runtime
  runtime/executor.cpp
  runtime/opencl.cpp
  runtime/operand_check.cpp
  runtime/program_cache.cpp
  runtime/ptx.cpp
  runtime/runtime.cpp
  runtime/selector.cpp)
target_link_libraries(gemmsmith_runtime PUBLIC gemmsmith::spec OpenCL::OpenCL PRIVATE gemmsmith::model Threads::Threads)
target_compile_definitions(gemmsmith_runtime PUBLIC $<BUILD_INTERFACE:CL_TARGET_OPENCL_VERSION=120>)
target_compile_features(gemmsmith_runtime PUBLIC cxx_std_20)
