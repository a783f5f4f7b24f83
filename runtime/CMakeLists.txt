gemmsmith_module(runtime
  executor.cpp
  opencl.cpp
  operand_check.cpp
  program_cache.cpp
  ptx.cpp
  runtime.cpp
  selector.cpp)
target_include_directories(gemmsmith_runtime PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(gemmsmith_runtime PUBLIC gemmsmith::model PRIVATE Threads::Threads)
if(GEMMSMITH_LOAD_OPENCL)
  target_compile_definitions(gemmsmith_runtime PUBLIC $<BUILD_INTERFACE:GEMMSMITH_LOAD_OPENCL>)
  target_link_libraries(gemmsmith_runtime PRIVATE ${CMAKE_DL_LIBS})
else()
  target_link_libraries(gemmsmith_runtime PUBLIC OpenCL::OpenCL)
endif()
target_compile_definitions(gemmsmith_runtime PUBLIC $<BUILD_INTERFACE:CL_TARGET_OPENCL_VERSION=120>)
target_compile_features(gemmsmith_runtime PUBLIC cxx_std_20)

# Applications link three archives, whose names are public: runtime, model, and this one for the folders before those.
gemmsmith_module(spec
  $<TARGET_OBJECTS:gemmsmith_support> $<TARGET_OBJECTS:gemmsmith_core> $<TARGET_OBJECTS:gemmsmith_kernels>)
if(NOT GEMMSMITH_DEVICE_ONLY)
  target_link_libraries(gemmsmith_spec INTERFACE fmt::fmt)
endif()
