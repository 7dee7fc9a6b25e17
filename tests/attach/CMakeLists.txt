# Programs that do not mention ringtrace. tools/test_python.sh runs the tests here
# on them.

add_custom_target(attach_programs)

# attach_program(NAME [RUNTIME LIBRARY_FILE] SOURCES FILE...)
# It is left out if its runtime, below RINGTRACE_RUNTIMES, is missing.
function(attach_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" RUNTIME SOURCES)
  set(library "${RINGTRACE_RUNTIMES}/${arg_RUNTIME}")
  if(NOT RINGTRACE_RUNTIMES OR NOT EXISTS "${library}")
    return()
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -O1)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(attach_programs ${name})
  if(arg_RUNTIME)
    get_filename_component(prefix "${library}/../.." ABSOLUTE)
    target_link_libraries(${name} PRIVATE "${library}")
    # It needs the newer C++ library that lies beside it.
    target_link_options(${name} PRIVATE "LINKER:--allow-shlib-undefined")
    target_compile_options(${name} PRIVATE "-idirafter${prefix}/include")
  endif()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS programs/*.cmake)
foreach(list IN LISTS lists)
  include("${list}")
endforeach()
