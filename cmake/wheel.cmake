# What the Python package holds beside python/gemmsmith.
install(TARGETS gemmsmith gemmsmith-worker gemmsmith_c gemmsmith_clblast DESTINATION gemmsmith/native)
