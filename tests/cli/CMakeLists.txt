if(TARGET ringtrace_cli)
  add_executable(cli_host host.cc)
  target_link_libraries(cli_host PRIVATE ringtrace)
  ringtrace_add_test(cli_test
    SOURCES command_test.cc compare_test.cc convert_test.cc
      described_test.cc record_test.cc report_test.cc
      ../../tools/cli/advice.cc
    PROGRAMS ringtrace_cli cli_host)
  target_compile_definitions(cli_test PRIVATE
    "BLACK_BOX_V1=\"${PROJECT_SOURCE_DIR}/tests/production/black_box_v1\"")
endif()
