cmake_minimum_required(VERSION 3.18)

# Not project(VERSION), which would become that of a parent that has none.
set(ringtrace_version 0.2.0)
project(ringtrace LANGUAGES CXX)

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(RINGTRACE_INSTALL "Add ringtrace's install rules" ${top_level})

if(top_level)
  include(cmake/top_level.cmake)
endif()
include(cmake/library.cmake)
if(RINGTRACE_INSTALL)
  include(cmake/install.cmake)
elseif(NOT top_level)
  # A parent that links only ringtrace::off compiles nothing of ours.
  set_target_properties(ringtrace PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# Inside another project, the library is all there is.
if(NOT top_level)
  return()
endif()

# Tests and tools use the library's insides, which the shared library hides.
add_library(ringtrace_internal STATIC ${ringtrace_object_files})
target_link_libraries(ringtrace_internal INTERFACE ringtrace_settings)

add_subdirectory(tools/readers)
ringtrace_add_folders(tools/attach tools/python tools/cli tools/*demo bench)
if(RINGTRACE_INSTALL)
  include(cmake/package.cmake)
endif()

option(BUILD_TESTING "Build the tests" ON)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
