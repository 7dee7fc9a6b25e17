# Settings and helpers for when ringtrace is the top-level project.

option(RINGTRACE_WERROR "Treat compiler warnings as errors" OFF)
option(RINGTRACE_REQUIRE_ALL "Fail where a part would be left out" OFF)
option(RINGTRACE_SELF_CONTAINED "Link in all but glibc, as tools/package.sh does" OFF)
set(RINGTRACE_SANITIZE "" CACHE STRING
  "Sanitizers to build with: thread, or address,undefined")
set(RINGTRACE_RUNTIMES "" CACHE PATH
  "What tools/get_runtimes.sh prints; without it, all that needs one is left out")

get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
if(NOT multi_config AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion)
# As in library.cmake, for the tools and tests.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(RINGTRACE_WERROR)
  add_compile_options(-Werror)
endif()

# On 32 bits simdjson says in every unit that it will be slow.
add_compile_definitions(SIMDJSON_NO_PORTABILITY_WARNING)

if(RINGTRACE_SELF_CONTAINED)
  add_compile_options(-ffunction-sections -fdata-sections)
  add_link_options(-static-libstdc++ -static-libgcc
    LINKER:--gc-sections LINKER:--as-needed LINKER:--no-undefined LINKER:--exclude-libs,ALL)
endif()

if(RINGTRACE_SANITIZE)
  add_compile_options(-fsanitize=${RINGTRACE_SANITIZE}
    -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RINGTRACE_SANITIZE})
  # GCC warns of each fence in concurrentqueue, though it is a system header.
  if(RINGTRACE_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-tsan)
  endif()
endif()

# ringtrace_add_folders(GLOB...)
# Adds each matching folder that has a CMakeLists.txt, in alphabetical order.
function(ringtrace_add_folders)
  foreach(pattern IN LISTS ARGN)
    file(GLOB lists CONFIGURE_DEPENDS "${pattern}/CMakeLists.txt")
    foreach(list IN LISTS lists)
      get_filename_component(folder "${list}" DIRECTORY)
      add_subdirectory("${folder}")
    endforeach()
  endforeach()
endfunction()

# ringtrace_needs(PART [LIBRARIES NAME...] [FOUND VARIABLE PACKAGE...])
# Leaves the calling CMakeLists.txt, with a message, unless there is each library
# of dependencies.cmake and every VARIABLE is true. PACKAGE is the Debian package
# that would make it so.
macro(ringtrace_needs part)
  _ringtrace_missing(ringtrace_missing ${ARGN})
  if(ringtrace_missing AND RINGTRACE_REQUIRE_ALL)
    message(FATAL_ERROR "Cannot build ${part}: missing ${ringtrace_missing}")
  elseif(ringtrace_missing)
    message(STATUS "Leaving out ${part}: missing ${ringtrace_missing}")
    return()
  endif()
endmacro()

function(_ringtrace_missing result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES;FOUND")
  set(missing "")
  while(arg_FOUND)
    list(POP_FRONT arg_FOUND variable package)
    if(NOT ${variable})
      list(APPEND missing ${package})
    endif()
  endwhile()
  foreach(name IN LISTS arg_LIBRARIES)
    list(APPEND missing ${${name}_missing})
  endforeach()
  list(JOIN missing ", and " missing)
  set(${result} "${missing}" PARENT_SCOPE)
endfunction()
