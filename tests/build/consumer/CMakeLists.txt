# A user's project. It fetches ringtrace from GIT_URL, or else finds it.

cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES CXX)

# Every setting of this project that a subproject could reach.
function(read_settings result)
  get_property(names DIRECTORY PROPERTY CACHE_VARIABLES)
  list(FILTER names INCLUDE REGEX "^(CMAKE|BUILD)_")
  list(FILTER names EXCLUDE REGEX "^CMAKE_HAVE_") # What FindThreads learns.
  if(RINGTRACE_INSTALL) # Asking for install rules brings in GNUInstallDirs.
    list(FILTER names EXCLUDE REGEX "^CMAKE_INSTALL_.*DIR$")
  endif()
  set(settings "")
  foreach(name IN LISTS names)
    string(APPEND settings "${name}=${${name}}\n")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(ringtrace GIT_REPOSITORY "${GIT_URL}" GIT_TAG main)
  read_settings(before)
  FetchContent_MakeAvailable(ringtrace)
  read_settings(after)
  if(NOT before STREQUAL after)
    message(FATAL_ERROR "Settings changed from\n${before}\nto\n${after}")
  endif()

  get_directory_property(targets
    DIRECTORY "${ringtrace_SOURCE_DIR}" BUILDSYSTEM_TARGETS)
  get_directory_property(folders
    DIRECTORY "${ringtrace_SOURCE_DIR}" SUBDIRECTORIES)
  list(REMOVE_ITEM targets ringtrace ringtrace_off ringtrace_settings)
  list(TRANSFORM folders REPLACE "^.*/ringtrace-src/" "")
  list(FILTER folders EXCLUDE REGEX "^(core/[a-z]+|writers)$")
  if(targets OR folders)
    message(FATAL_ERROR "More than the library came in: ${targets} ${folders}")
  endif()
else()
  find_package(ringtrace 0.1 REQUIRED)
endif()

add_executable(with_on main.cc)
target_link_libraries(with_on PRIVATE ringtrace::ringtrace)
add_executable(with_off main.cc)
target_link_libraries(with_off PRIVATE ringtrace::off)
