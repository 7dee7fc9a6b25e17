ringtrace_folder(report
  USES text file
  SOURCES
    html.cc html_data.cc html_data.h html_json.h html_runs.cc html_runs.h markdown.cc markdown.h
    markdown_notes.cc markdown_runs.cc markdown_slow_runs.cc markdown_summary.cc
    memory_sections.cc packet_sections.cc prometheus.cc sections.cc sections.h snpe.cc)

include("${PROJECT_SOURCE_DIR}/cmake/embed.cmake")
ringtrace_embed_page("${CMAKE_CURRENT_SOURCE_DIR}/html/page.html"
  "${PROJECT_BINARY_DIR}/stubs/report/html_page.inc")
