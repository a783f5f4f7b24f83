gemmsmith_module(report
  assessment.cpp
  compare.cpp
  curves.cpp
  noise.cpp
  regions.cpp
  page/charts.cpp
  page/html.cpp
  page/lengths.cpp
  page/predictions.cpp
  page/report.cpp)
target_link_libraries(gemmsmith_report PUBLIC gemmsmith::acl gemmsmith::workloads)
gemmsmith_embed(gemmsmith_report embedded_page_template "${CMAKE_CURRENT_SOURCE_DIR}/page" report.html.in)
