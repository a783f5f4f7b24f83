gemmsmith_module(database csv.cpp database.cpp export.cpp reader.cpp recorder.cpp schema.cpp)
target_link_libraries(gemmsmith_database PUBLIC gemmsmith::spec SQLiteCpp SQLite::SQLite3 PRIVATE ${CSV_LIBRARY})
