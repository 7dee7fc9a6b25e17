# ringtrace::ringtrace and ringtrace::off.

find_package(Threads REQUIRED)
# A parent project may have brought its own abseil.
if(NOT TARGET absl::strings)
  find_package(absl CONFIG QUIET)
endif()
find_path(RINGTRACE_CONCURRENTQUEUE_DIR concurrentqueue/concurrentqueue.h)
find_path(RINGTRACE_PROTOZERO_DIR protozero/pbf_writer.hpp)
mark_as_advanced(RINGTRACE_CONCURRENTQUEUE_DIR RINGTRACE_PROTOZERO_DIR)
if(NOT TARGET absl::strings OR NOT RINGTRACE_CONCURRENTQUEUE_DIR
   OR NOT RINGTRACE_PROTOZERO_DIR)
  message(FATAL_ERROR
    "ringtrace needs abseil, concurrentqueue and protozero. On Debian:\n"
    "  apt-get install libabsl-dev libconcurrentqueue-dev libprotozero-dev")
endif()

set(ringtrace_absl_parts
  btree flat_hash_map flat_hash_set status statusor str_format strings)
list(TRANSFORM ringtrace_absl_parts PREPEND absl::
  OUTPUT_VARIABLE ringtrace_dependencies)
list(APPEND ringtrace_dependencies Threads::Threads)

add_library(ringtrace_off INTERFACE)
add_library(ringtrace::off ALIAS ringtrace_off)
set_target_properties(ringtrace_off PROPERTIES EXPORT_NAME off)
target_compile_features(ringtrace_off INTERFACE cxx_std_17)
target_include_directories(ringtrace_off INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>")

# What all of our own sources are compiled with.
add_library(ringtrace_settings INTERFACE)
target_include_directories(ringtrace_settings SYSTEM INTERFACE
  "${RINGTRACE_CONCURRENTQUEUE_DIR}" "${RINGTRACE_PROTOZERO_DIR}")
target_compile_definitions(ringtrace_settings
  INTERFACE RINGTRACE_ENABLE _FILE_OFFSET_BITS=64)
# GCC takes each source of a unity build for a header, and then warns of this.
target_compile_options(ringtrace_settings
  INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
target_link_libraries(ringtrace_settings
  INTERFACE ringtrace_off ${ringtrace_dependencies})

include("${CMAKE_CURRENT_LIST_DIR}/folders.cmake")
foreach(folder core/record core/system core/model core/flush core/stats writers)
  add_subdirectory(${folder})
endforeach()
# Compiled once, for both the library and ringtrace_internal.
get_property(ringtrace_object_files GLOBAL PROPERTY ringtrace_objects)

# Shared unless told otherwise, so that plugins share one profiler. Not an
# option(), whose cache entry would change a parent project's libraries.
if(NOT DEFINED BUILD_SHARED_LIBS)
  set(BUILD_SHARED_LIBS ON)
endif()

add_library(ringtrace ${ringtrace_object_files})
add_library(ringtrace::ringtrace ALIAS ringtrace)
target_compile_definitions(ringtrace INTERFACE RINGTRACE_ENABLE)
# The ggml adapter calls dlsym.
target_link_libraries(ringtrace
  PUBLIC ringtrace_off INTERFACE ${CMAKE_DL_LIBS} PRIVATE ${ringtrace_dependencies})

if(BUILD_SHARED_LIBS)
  set(exports "${CMAKE_CURRENT_LIST_DIR}/exports.map")
  set_target_properties(ringtrace PROPERTIES
    VERSION ${ringtrace_version} SOVERSION 0 LINK_DEPENDS "${exports}")
  # nodelete: the flusher's code must outlive a dlclose. Never -Bsymbolic: an
  # executable has its own copy of ringtrace_generation_v1, which the library
  # must write to.
  target_link_options(ringtrace PRIVATE
    "LINKER:--version-script=${exports}" "LINKER:-z,nodelete")
endif()
