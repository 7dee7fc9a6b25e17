# The compiler and the libraries: their least versions, and the pinned releases.
# tools/package.sh takes the same releases from Debian 13's source packages.

include(CheckCXXSymbolExists)
include("${CMAKE_CURRENT_LIST_DIR}/fetch.cmake")

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  message(FATAL_ERROR "ringtrace needs Linux with glibc, not ${CMAKE_SYSTEM_NAME}")
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 9)
  message(FATAL_ERROR "ringtrace needs GCC or Clang 9 or later, and "
    "${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
check_cxx_symbol_exists(__GLIBC__ features.h RINGTRACE_HAVE_GLIBC)
if(NOT RINGTRACE_HAVE_GLIBC)
  message(WARNING "ringtrace supports only glibc: see docs/building.md")
endif()
find_package(Threads REQUIRED)

# ARMv6, which 32-bit Raspberry Pi OS compiles for, has no 64-bit atomics, and
# the public headers use some. A program may be for it though the library is not.
set(ringtrace_atomic "")
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
  set(ringtrace_atomic -Wl,--push-state,--as-needed,-latomic,--pop-state)
endif()

# A function, so that these settings reach abseil alone.
function(_ringtrace_add_abseil)
  set(exclude EXCLUDE_FROM_ALL)
  set(ABSL_ENABLE_INSTALL OFF)
  # The users of a static ringtrace have to link its abseil.
  if(RINGTRACE_INSTALL AND NOT BUILD_SHARED_LIBS)
    set(exclude "")
    set(ABSL_ENABLE_INSTALL ON)
  endif()
  set(ABSL_PROPAGATE_CXX_STD ON)
  set(BUILD_SHARED_LIBS OFF)
  set(BUILD_TESTING OFF)
  set(CMAKE_CXX_STANDARD 17)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_UNITY_BUILD OFF)
  # With sections, the linker can drop the thread-local variables that we never
  # reach. They would come out of the small reserve that dlopen has.
  string(APPEND CMAKE_CXX_FLAGS " -w -ffunction-sections -fdata-sections")
  add_subdirectory("${abseil_source}" "${PROJECT_BINARY_DIR}/abseil" ${exclude})
endfunction()

set(github https://github.com)
set(tags archive/refs/tags)

# A parent project may have brought its own abseil.
set(abseil_source "")
set(abseil_missing "")
if(NOT TARGET absl::strings)
  ringtrace_installed_version(absl 20210324)
  ringtrace_choose(abseil "${installed}" 20210324 libabsl-dev
    ${github}/abseil/abseil-cpp/${tags}/20240722.0.tar.gz
    f50e5ac311a81382da7fa75b97310e4b9006474f9560ac46f54a9967f07d4ae3)
endif()

# It states no version. No system has one that is too old.
find_path(RINGTRACE_CONCURRENTQUEUE_INCLUDE concurrentqueue.h
  HINTS ${RINGTRACE_CONCURRENTQUEUE_DIR}
  PATH_SUFFIXES concurrentqueue/moodycamel concurrentqueue moodycamel)
set(installed "")
if(RINGTRACE_CONCURRENTQUEUE_INCLUDE)
  set(installed 1.0.2)
endif()
ringtrace_choose(concurrentqueue "${installed}" 1.0.2 libconcurrentqueue-dev
  ${github}/cameron314/concurrentqueue/${tags}/v1.0.4.tar.gz
  87fbc9884d60d0d4bf3462c18f4c0ee0a9311d0519341cac7cbd361c885e5281)

find_path(RINGTRACE_PROTOZERO_DIR protozero/version.hpp)
set(installed "")
if(RINGTRACE_PROTOZERO_DIR)
  file(STRINGS "${RINGTRACE_PROTOZERO_DIR}/protozero/version.hpp" installed
    REGEX "define PROTOZERO_VERSION_STRING")
  string(REGEX MATCH "[0-9][0-9.]+" installed "${installed}")
endif()
ringtrace_choose(protozero "${installed}" 1.7.0 libprotozero-dev
  ${github}/mapbox/protozero/${tags}/v1.8.1.tar.gz
  6c7a896f1dc08435e8cd4f3780ff688cd0bfce6890599b755f6f3cb36398dc25)
mark_as_advanced(RINGTRACE_CONCURRENTQUEUE_INCLUDE RINGTRACE_PROTOZERO_DIR)

set(missing ${abseil_missing} ${concurrentqueue_missing} ${protozero_missing})
if(missing)
  list(JOIN missing ".\nIt also needs " missing)
  message(FATAL_ERROR "ringtrace needs ${missing}.")
endif()

if(abseil_source)
  # Its messages would have the paths of the machine that built it.
  add_compile_options("-fmacro-prefix-map=${abseil_source}=abseil")
  _ringtrace_add_abseil()
elseif(NOT TARGET absl::strings)
  find_package(absl CONFIG REQUIRED)
endif()
set(includes ${abseil_source})
if(concurrentqueue_source)
  list(APPEND includes "${concurrentqueue_source}")
else()
  list(APPEND includes "${RINGTRACE_CONCURRENTQUEUE_INCLUDE}")
endif()
if(protozero_source)
  list(APPEND includes "${protozero_source}/include")
else()
  list(APPEND includes "${RINGTRACE_PROTOZERO_DIR}")
endif()
set(RINGTRACE_SYSTEM_INCLUDES "${includes}" CACHE INTERNAL "The benchmarks read it too")

if(NOT top_level)
  return()
endif()

# The rest is for the tools and the tests, which are left out without them.

# _ringtrace_from_source(TARGET INCLUDE_FOLDER [SOURCE...])
function(_ringtrace_from_source alias include)
  string(MAKE_C_IDENTIFIER ${alias} target)
  if(ARGN)
    add_library(${target} STATIC EXCLUDE_FROM_ALL ${ARGN})
    target_include_directories(${target} SYSTEM PUBLIC "${include}")
    target_compile_options(${target} PRIVATE -w)
    set_target_properties(${target} PROPERTIES UNITY_BUILD OFF)
  else()
    add_library(${target} INTERFACE)
    target_include_directories(${target} SYSTEM INTERFACE "${include}")
  endif()
  add_library(${alias} ALIAS ${target})
endfunction()

ringtrace_installed_version(CLI11 2.1.2)
ringtrace_choose(cli11 "${installed}" 2.1.2 libcli11-dev
  ${github}/CLIUtils/CLI11/${tags}/v2.4.1.tar.gz
  73b7ec52261ce8fe980a29df6b4ceb66243bb0b779451dbd3d014cfec9fdbb58)
if(cli11_source)
  _ringtrace_from_source(CLI11::CLI11 "${cli11_source}/include")
elseif(NOT cli11_missing)
  find_package(CLI11 CONFIG REQUIRED)
endif()

ringtrace_installed_version(simdjson 3.0.1)
ringtrace_choose(simdjson "${installed}" 3.0.1 libsimdjson-dev
  ${github}/simdjson/simdjson/${tags}/v3.12.3.tar.gz
  d0af071f2f4187d8b26b556e83ef832b634bd5feb4e2f537b9dabbd334d4e334)
if(simdjson_source)
  _ringtrace_from_source(simdjson::simdjson "${simdjson_source}/include"
    "${simdjson_source}/src/simdjson.cpp")
  target_include_directories(simdjson__simdjson PRIVATE "${simdjson_source}/src")
elseif(NOT simdjson_missing)
  find_package(simdjson CONFIG REQUIRED)
endif()

set(ZLIB_VERSION_STRING "")
if(NOT FETCHCONTENT_SOURCE_DIR_ZLIB)
  find_package(ZLIB 1.2.11 QUIET)
endif()
if(NOT ZLIB_LIBRARY)
  set(ZLIB_VERSION_STRING "")
endif()
ringtrace_choose(zlib "${ZLIB_VERSION_STRING}" 1.2.11 zlib1g-dev
  ${github}/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
  9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23)
if(zlib_source)
  enable_language(C)
  file(GLOB sources "${zlib_source}/*.c")
  _ringtrace_from_source(ZLIB::ZLIB "${zlib_source}" ${sources})
  target_compile_definitions(ZLIB__ZLIB PRIVATE HAVE_UNISTD_H _LARGEFILE64_SOURCE)
endif()
