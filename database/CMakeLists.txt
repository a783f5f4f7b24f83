gemmsmith_module(database
  borrowed_rules.cpp
  database.cpp
  export.cpp
  merge.cpp
  reader.cpp
  recorder.cpp
  rows.cpp
  schema.cpp
  shape_table.cpp
  import/clblast_json.cpp
  import/import.cpp
  import/timing_columns.cpp
  import/timing_csv.cpp)
target_link_libraries(gemmsmith_database PUBLIC gemmsmith::kernels gemmsmith::tool_support SQLiteCpp SQLite::SQLite3)
