# gemmsmith_module(NAME SOURCE...) makes the library gemmsmith::NAME. Includes are written from the project's root.
function(gemmsmith_module name)
  add_library(gemmsmith_${name} STATIC ${ARGN})
  add_library(gemmsmith::${name} ALIAS gemmsmith_${name})
  target_include_directories(gemmsmith_${name} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
  set_target_properties(gemmsmith_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()
