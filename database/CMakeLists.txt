gemmsmith_module(database
  borrowed_rules.cpp
  database.cpp
  export.cpp
  merge.cpp
  reader.cpp
  recorder.cpp
  rows.cpp
  schema.cpp
  import/clblast_json.cpp
  import/decimals.cpp
  import/import.cpp
  import/kernel_tuner.cpp
  import/timing_columns.cpp
  import/timing_csv.cpp
  import/timing_file.cpp)
target_link_libraries(gemmsmith_database PUBLIC gemmsmith::acl_format gemmsmith::heuristics gemmsmith::workloads
                                                SQLiteCpp SQLite::SQLite3)
