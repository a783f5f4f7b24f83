gemmsmith_module(database
  borrowed_rules.cpp
  database.cpp
  export.cpp
  merge.cpp
  reader.cpp
  recorder.cpp
  rows.cpp
  schema.cpp
  csv/csv.cpp
  csv/shape_columns.cpp
  import/clblast_json.cpp
  import/import.cpp
  import/timing_columns.cpp
  import/timing_csv.cpp)
target_link_libraries(gemmsmith_database PUBLIC gemmsmith::spec SQLiteCpp SQLite::SQLite3 PRIVATE ${CSV_LIBRARY})
