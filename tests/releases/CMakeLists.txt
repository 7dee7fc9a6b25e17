# Each folder here is a release: its headers, the files that client.cc stored
# with it, and what its own command reported of each.

get_target_property(library_type ringtrace TYPE)
if(NOT TARGET ringtrace_cli OR NOT library_type STREQUAL SHARED_LIBRARY)
  return()
endif()

file(ARCHIVE_EXTRACT INPUT "${CMAKE_CURRENT_SOURCE_DIR}/0.1.0/include.tar.gz"
  DESTINATION "${CMAKE_CURRENT_BINARY_DIR}/0.1.0")
add_executable(client_0_1_0 client.cc)
add_library(plugin_0_1_0 SHARED client.cc)
foreach(old client_0_1_0 plugin_0_1_0)
  target_include_directories(${old} SYSTEM PRIVATE
    "${CMAKE_CURRENT_BINARY_DIR}/0.1.0/include")
  target_include_directories(${old} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${old} PRIVATE RINGTRACE_ENABLE)
  # By its file, so that today's headers do not come with it.
  target_link_libraries(${old} PRIVATE
    "$<TARGET_FILE:ringtrace>" ${ringtrace_dependencies})
  add_dependencies(${old} ringtrace)
endforeach()
target_compile_definitions(plugin_0_1_0 PRIVATE PLUGIN)

# The same source built today, in one process with the old.
add_executable(client_today client.cc)
target_include_directories(client_today PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(client_today PRIVATE WITH_PLUGIN)
target_link_libraries(client_today PRIVATE
  plugin_0_1_0 ringtrace::ringtrace Threads::Threads)
# Unoptimized, they have copies of all inline functions for the loader to mix up.
foreach(client client_0_1_0 plugin_0_1_0 client_today)
  target_compile_options(${client} PRIVATE -O0)
endforeach()

ringtrace_add_test(releases_test PROGRAMS ringtrace_cli client_0_1_0 client_today)
