# Folders are added in alphabetical order, so the readers come after this one.
find_package(simdjson CONFIG QUIET)
find_package(ZLIB QUIET)
find_package(CLI11 CONFIG QUIET)
ringtrace_needs("the command"
  CLI11_FOUND libcli11-dev
  simdjson_FOUND libsimdjson-dev
  ZLIB_FOUND zlib1g-dev)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
# The library has taken the target name "ringtrace".
add_executable(ringtrace_cli ${sources})
set_target_properties(ringtrace_cli PROPERTIES
  OUTPUT_NAME ringtrace UNITY_BUILD ON)
target_link_libraries(ringtrace_cli PRIVATE
  ringtrace_readers CLI11::CLI11 absl::time)
# Optimizing CLI11 takes long and gains nothing.
set_source_files_properties(main.cc PROPERTIES
  COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS "RINGTRACE_CLI_VERSION=\"${ringtrace_version}\""
  SKIP_UNITY_BUILD_INCLUSION ON)

if(RINGTRACE_INSTALL)
  install(TARGETS ringtrace_cli)
endif()
