gemmsmith_module(support files.cpp json.cpp json_field.cpp statistics.cpp template.cpp text.cpp)
target_compile_definitions(gemmsmith_support PRIVATE XXH_INLINE_ALL)  # one library fewer for applications
if(GEMMSMITH_DEVICE_ONLY)
  return()
endif()
target_link_libraries(gemmsmith_support PUBLIC fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(gemmsmith_support SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})

# Apart from the rest, since applications and boards have no libcsv.
gemmsmith_module(tool_support csv.cpp lines.cpp process.cpp progress.cpp)
target_link_libraries(gemmsmith_tool_support PUBLIC gemmsmith::support PRIVATE ${CSV_LIBRARY} Threads::Threads)
