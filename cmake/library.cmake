# ringtrace::ringtrace and ringtrace::off.

# Shared unless told otherwise, so that plugins share one profiler. Not an
# option(), whose cache entry would change a parent project's libraries.
if(NOT DEFINED BUILD_SHARED_LIBS)
  set(BUILD_SHARED_LIBS ON)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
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
  ${RINGTRACE_SYSTEM_INCLUDES})
target_compile_definitions(ringtrace_settings
  INTERFACE RINGTRACE_ENABLE _FILE_OFFSET_BITS=64)
# GCC takes each source of a unity build for a header, and then warns of this.
target_compile_options(ringtrace_settings
  INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
# Abseil's maps write a pair<K, V> and read it as a pair<const K, V>. Clang may
# move the read before the write, and has done so for ARMv7.
target_compile_options(ringtrace_settings
  INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fno-strict-aliasing>)
target_link_libraries(ringtrace_settings
  INTERFACE ringtrace_off ${ringtrace_dependencies} ${ringtrace_atomic})

include("${CMAKE_CURRENT_LIST_DIR}/folders.cmake")
foreach(folder core/record core/system core/model core/flush core/stats writers)
  add_subdirectory(${folder})
endforeach()
# Compiled once, for both the library and ringtrace_internal.
get_property(ringtrace_object_files GLOBAL PROPERTY ringtrace_objects)

add_library(ringtrace ${ringtrace_object_files})
add_library(ringtrace::ringtrace ALIAS ringtrace)
target_compile_definitions(ringtrace INTERFACE RINGTRACE_ENABLE)
# The ggml adapter calls dlsym.
target_link_libraries(ringtrace
  PUBLIC ringtrace_off ${ringtrace_atomic}
  INTERFACE ${CMAKE_DL_LIBS} PRIVATE ${ringtrace_dependencies})

if(BUILD_SHARED_LIBS)
  set(exports "${CMAKE_CURRENT_LIST_DIR}/exports.map")
  set_target_properties(ringtrace PROPERTIES
    VERSION ${ringtrace_version} SOVERSION 0 LINK_DEPENDS "${exports}")
  # nodelete: the flusher's code must outlive a dlclose. Never -Bsymbolic: an
  # executable has its own copy of ringtrace_generation_v1, which the library
  # must write to.
  target_link_options(ringtrace PRIVATE
    "LINKER:--version-script=${exports}" "LINKER:-z,nodelete"
    "LINKER:--gc-sections")
endif()
