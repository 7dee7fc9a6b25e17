ringtrace_needs("the command" LIBRARIES cli11 simdjson zlib)

# The statistics that only `diff` and `compare` use.
add_library(ringtrace_diff STATIC
  diff/judge.cc diff/match.cc diff/noise.cc diff/peers.cc diff/samples.cc)
set_target_properties(ringtrace_diff PROPERTIES UNITY_BUILD ON)
target_include_directories(ringtrace_diff PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(ringtrace_diff PUBLIC ringtrace_internal)

# The library has taken the target name "ringtrace".
add_executable(ringtrace_cli
  advice.cc attachment.cc budget.cc check.cc conversion.cc convert.cc diff/compare.cc diff/diff.cc
  diff/gate.cc diff/views.cc doctor.cc inputs.cc main.cc program.cc record.cc recover.cc report.cc
  report_tables.cc report_views.cc staging.cc terminal.cc)
set_target_properties(ringtrace_cli PROPERTIES
  OUTPUT_NAME ringtrace UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(ringtrace_cli PRIVATE
  ringtrace_diff ringtrace_readers CLI11::CLI11 absl::time)
add_dependencies(ringtrace_cli ringtrace_preload ringtrace_attach)
if(TARGET ringtrace_python)
  add_dependencies(ringtrace_cli ringtrace_python)
endif()
include(GNUInstallDirs)
file(RELATIVE_PATH bin_to_attach
  "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/ringtrace")
target_compile_definitions(ringtrace_cli PRIVATE
  "RINGTRACE_BIN_TO_ATTACH=\"${bin_to_attach}\"")
# Optimizing CLI11 takes long and gains nothing.
set_source_files_properties(main.cc PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS "RINGTRACE_CLI_VERSION=\"${ringtrace_version}\""
  SKIP_UNITY_BUILD_INCLUSION ON)

if(RINGTRACE_INSTALL)
  install(TARGETS ringtrace_cli)
endif()
