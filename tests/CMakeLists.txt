set(RINGTRACE_TEST_DATA "" CACHE PATH
  "A folder of real traces; the tests that read it are skipped without it")
set(RINGTRACE_TEST_FOLDERS "*;tools/*" CACHE STRING "The folders of tests/ to build")

find_package(GTest CONFIG QUIET)
find_package(rapidcheck CONFIG QUIET)
find_library(CMARK_GFM_LIBRARY cmark-gfm)
find_library(CMARK_GFM_EXTENSIONS_LIBRARY cmark-gfm-extensions)
if(TARGET GTest::gmock_main)
  set(gmock_found ON)
endif()
ringtrace_needs("the tests" LIBRARIES simdjson FOUND
  gmock_found libgmock-dev
  rapidcheck_FOUND librapidcheck-dev
  CMARK_GFM_LIBRARY libcmark-gfm-dev
  CMARK_GFM_EXTENSIONS_LIBRARY libcmark-gfm-extensions-dev)

enable_language(C)
include(GoogleTest)

# What every test gets. Of the macros, TESTS_FOLDER is the path of this folder,
# and RINGTRACE_TEST_DATA is a string, empty if
# there is no such folder. RINGTRACE_TEST_EMULATOR is a braced list of the words
# that go before a child program's path, empty in a native build:
#   std::vector<std::string> command = RINGTRACE_TEST_EMULATOR;
list(TRANSFORM CMAKE_CROSSCOMPILING_EMULATOR REPLACE "(.+)" "\"\\1\""
  OUTPUT_VARIABLE emulator)
list(JOIN emulator ", " emulator)
add_library(test_base INTERFACE)
target_compile_definitions(test_base INTERFACE
  "TESTS_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}\""
  "RINGTRACE_TEST_DATA=\"${RINGTRACE_TEST_DATA}\""
  "RINGTRACE_TEST_EMULATOR={${emulator}}")
target_include_directories(test_base INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(test_base INTERFACE
  ringtrace_internal GTest::gmock rapidcheck simdjson::simdjson
  "${CMARK_GFM_EXTENSIONS_LIBRARY}" "${CMARK_GFM_LIBRARY}"
  $<$<CXX_COMPILER_ID:Clang>:atomic>) # It calls that for an atomic Token.

# Test code takes far longer to compile than to run, so even a release build
# merges its sources and spares the optimizer.
function(_ringtrace_compile_quickly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O0>)
  if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES
      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
if(sources)
  add_library(test_support STATIC ${sources})
  target_link_libraries(test_support PUBLIC test_base)
  _ringtrace_compile_quickly(test_support)
endif()
# Parsing it is much of the time that each test takes to compile.
target_precompile_headers(test_support PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:<gmock/gmock.h$<ANGLE-R>>")

# ringtrace_add_test(NAME [ONLY_SOURCES] [SOURCES FILE...] [LIBRARIES TARGET...]
#                    [PROGRAMS TARGET...])
# Declares a GoogleTest executable, of SOURCES and every *_test.cc in and below
# this folder, unless ONLY_SOURCES. Each of PROGRAMS is built first, and its path
# is a macro: MY_HOST_PATH for my_host.
function(ringtrace_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg ONLY_SOURCES "" "SOURCES;LIBRARIES;PROGRAMS")
  if(NOT arg_ONLY_SOURCES)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS *_test.cc)
    list(APPEND arg_SOURCES ${found})
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE
    ${arg_LIBRARIES} test_support GTest::gmock_main)
  _ringtrace_compile_quickly(${name})
  target_precompile_headers(${name} REUSE_FROM test_support)
  # A test with flags of its own parses the header as usual.
  target_compile_options(${name} PRIVATE -Wno-error=invalid-pch)
  foreach(program IN LISTS arg_PROGRAMS)
    string(MAKE_C_IDENTIFIER "${program}_PATH" macro)
    string(TOUPPER "${macro}" macro)
    target_compile_definitions(${name} PRIVATE
      "${macro}=\"$<TARGET_FILE:${program}>\"")
    add_dependencies(${name} ${program})
  endforeach()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 300 LABELS ${name})
endfunction()

ringtrace_add_folders(${RINGTRACE_TEST_FOLDERS})
