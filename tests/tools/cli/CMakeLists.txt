if(TARGET ringtrace_cli)
  add_executable(cli_host host.cc)
  target_link_libraries(cli_host PRIVATE ringtrace)
  ringtrace_add_test(cli_test LIBRARIES ringtrace_diff
    SOURCES "${PROJECT_SOURCE_DIR}/tools/cli/advice.cc" ../attach/pacer_test.cc
    PROGRAMS ringtrace_cli cli_host)
endif()
