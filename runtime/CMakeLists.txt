gemmsmith_module(runtime
  cache_folder.cpp
  chooser.cpp
  context.cpp
  executor.cpp
  layer.cpp
  opencl.cpp
  operand_check.cpp
  plan.cpp
  plan_cache.cpp
  program_cache.cpp
  ptx.cpp
  selector.cpp
  temporaries.cpp
  verdicts.cpp
  verify/blocks.cpp
  verify/build_check.cpp
  verify/checks.cpp
  verify/elements.cpp
  verify/fixture.cpp
  verify/inputs.cpp
  verify/self_check.cpp
  warm_up.cpp)
# Lets the compiler vectorise the checks, which read every element of every result.
target_compile_options(gemmsmith_runtime PRIVATE -fno-trapping-math)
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

# gemmsmith_shared_library(TARGET FILE_NAME FOLDER SOURCE...) holds the runtime, and exports what FOLDER/exports.map lists.
function(gemmsmith_shared_library target file_name folder)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/exports.map")
  list(TRANSFORM ARGN PREPEND "${folder}/")
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE gemmsmith::runtime)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}" LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name} LINK_DEPENDS "${exports}" UNITY_BUILD OFF
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endfunction()

gemmsmith_shared_library(gemmsmith_c gemmsmith c api.cpp)
add_library(gemmsmith::c ALIAS gemmsmith_c)
target_include_directories(gemmsmith_c PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
set_target_properties(gemmsmith_c PROPERTIES EXPORT_NAME c)
if(NOT SKBUILD)  # a wheel has no links
  set_target_properties(gemmsmith_c PROPERTIES SOVERSION 1)
endif()
if(NOT GEMMSMITH_LOAD_OPENCL)
  target_link_libraries(gemmsmith_c PUBLIC OpenCL::OpenCL)
endif()

if(TARGET PkgConfig::clblast)
  gemmsmith_shared_library(gemmsmith_clblast gemmsmith_clblast clblast
    c_api.cpp call_record.cpp context_pool.cpp cpp_api.cpp interception.cpp)
  # It finds the program's own CLBlast at run time.
  target_include_directories(gemmsmith_clblast SYSTEM PRIVATE ${clblast_INCLUDE_DIRS})
  target_link_libraries(gemmsmith_clblast PRIVATE ${CMAKE_DL_LIBS})
endif()
