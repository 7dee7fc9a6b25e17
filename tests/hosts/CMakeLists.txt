# programs/ holds the hosts; the tests run them and read what they leave.

function(ringtrace_add_host name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  _ringtrace_compile_quickly(${name})
  # The sanitizers must see the inlined recording code as it ships.
  if(RINGTRACE_SANITIZE)
    target_compile_options(${name} PRIVATE -O2)
  endif()
endfunction()

ringtrace_add_host(host_program programs/main.cc programs/competing.cc
  programs/lifetime.cc programs/load.cc programs/state.cc programs/work.cc)
target_sources(host_program PRIVATE programs/pressure.cc)
ringtrace_add_host(host_starved programs/starved.cc)
target_link_libraries(host_starved PRIVATE ringtrace)
ringtrace_add_host(host_allocator programs/allocator.cc)
target_link_libraries(host_program PRIVATE ringtrace)
target_link_libraries(host_allocator PRIVATE ringtrace)

# Has nothing of ringtrace until it loads a plugin.
ringtrace_add_host(host_loader programs/loader.cc)

foreach(name first second)
  add_library(host_plugin_${name} MODULE programs/plugin.cc)
  set_target_properties(host_plugin_${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_definitions(host_plugin_${name} PRIVATE "PLUGIN=\"${name}\"")
  target_link_libraries(host_plugin_${name} PRIVATE ringtrace)
endforeach()

# One program, linked to the shared library, and statically in both orders.
add_library(host_globals_object OBJECT programs/globals.cc)
target_include_directories(host_globals_object PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(host_globals_object PRIVATE ringtrace)
set(globals $<TARGET_OBJECTS:host_globals_object>)
ringtrace_add_host(host_globals_shared ${globals})
ringtrace_add_host(host_globals_first ${globals})
ringtrace_add_host(host_globals_last
  ${ringtrace_object_files} ${globals})
target_link_libraries(host_globals_shared PRIVATE ringtrace)
target_link_libraries(host_globals_first PRIVATE ringtrace_internal)
target_link_libraries(host_globals_last PRIVATE ringtrace_internal)

ringtrace_add_test(hosts_test SOURCES fixture.cc PROGRAMS
  host_starved host_program host_allocator host_loader host_plugin_first host_plugin_second
  host_globals_shared host_globals_first host_globals_last)
if(TARGET ringtrace_cli)
  add_dependencies(hosts_test ringtrace_cli)
  target_compile_definitions(hosts_test PRIVATE
    "RINGTRACE_CLI_PATH=\"$<TARGET_FILE:ringtrace_cli>\"")
else()
  target_compile_definitions(hosts_test PRIVATE "RINGTRACE_CLI_PATH=\"\"")
endif()
