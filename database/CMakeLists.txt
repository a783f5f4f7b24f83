gemmsmith_module(database
  borrowed_rules.cpp
  clblast_json.cpp
  csv.cpp
  database.cpp
  export.cpp
  import.cpp
  merge.cpp
  reader.cpp
  recorder.cpp
  rows.cpp
  schema.cpp
  shape_columns.cpp
  timing_columns.cpp
  timing_csv.cpp)
target_link_libraries(gemmsmith_database PUBLIC gemmsmith::spec SQLiteCpp SQLite::SQLite3 PRIVATE ${CSV_LIBRARY})
