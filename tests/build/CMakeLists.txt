# These tests run compilers and binutils, so they are shell scripts.

# build_test(NAME SCRIPT FUNCTION [VARIABLE=VALUE...])
function(build_test name script function)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E env
    "CMAKE=${CMAKE_COMMAND}" "CXX=${CMAKE_CXX_COMPILER}"
    "BUILD=${PROJECT_BINARY_DIR}" "LIBRARY=$<TARGET_FILE:ringtrace>"
    "OBJDUMP=${CMAKE_OBJDUMP}" "READELF=${CMAKE_READELF}" "NM=${CMAKE_NM}"
    ${ARGN} bash "${PROJECT_SOURCE_DIR}/tests/build/${script}" ${function})
  set_tests_properties(${name} PROPERTIES
    LABELS build_test SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

# Never built: it gives clang-tidy and editors the scripts' sources.
add_library(build_test_sources OBJECT EXCLUDE_FROM_ALL
  consumer/main.cc jumps.cc mixed_unit.cc probes.cc)
target_link_libraries(build_test_sources PRIVATE ringtrace::ringtrace)
set_target_properties(build_test_sources PROPERTIES UNITY_BUILD OFF)

if(RINGTRACE_SANITIZE)
  message(STATUS "Leaving out tests/build: it checks the library as it ships")
  return()
endif()

build_test(Binary.InlinedMacrosHaveNoLockDivisionOrStrayCall binary.sh hot_path)
build_test(Binary.ExportsOnlyRingtraceSymbols binary.sh exports)
build_test(Binary.FormatsWithNothingThatAbortsWithoutMemory binary.sh no_fatal_formatting)
build_test(Binary.HasTwoPointersOfThreadLocalStorage binary.sh tls)
build_test(Binary.IsNeverUnloadedAndBindsToCopiedSymbols binary.sh link_flags)

if(CMAKE_CROSSCOMPILING)
  message(STATUS "Leaving out the consumer and flag tests: they run natively")
  return()
endif()

build_test(Consumer.UsesAMovedInstallation consume.sh installed)
build_test(Consumer.FetchesFromGitAndLinksSharedOrStatic consume.sh fetched)
# It compiles the library once more, so it starts first.
set_tests_properties(Consumer.FetchesFromGitAndLinksSharedOrStatic
  PROPERTIES COST 1000)

if(CMAKE_BUILD_TYPE STREQUAL Release AND TARGET ringtrace_cli AND RINGTRACE_INSTALL)
  build_test(Package.TarballProfilesAConsumer package.sh tarball
    "CPACK=${CMAKE_CPACK_COMMAND}")
  build_test(Package.DebProfilesAConsumer package.sh deb
    "CPACK=${CMAKE_CPACK_COMMAND}")
  # Each installation rewrites the build's list of installed files.
  set_tests_properties(Consumer.UsesAMovedInstallation
    Package.TarballProfilesAConsumer Package.DebProfilesAConsumer
    PROPERTIES RESOURCE_LOCK installation)
endif()

build_test(Dependencies.AnOldOneIsNamedAsTheCause dependencies.sh too_old)
build_test(Dependencies.APinnedReleaseIsFetchedAndChecked dependencies.sh download)
if(TARGET ringtrace_demo AND TARGET ringtrace_cli AND NOT cli11_source AND NOT simdjson_source)
  build_test(Dependencies.AnOptionalPartStopsNoOther dependencies.sh optional)
endif()

build_test(Docs.TheReadmesExampleRuns docs.sh readme)
build_test(Docs.TheCppExamplesRun docs.sh cpp_examples)
build_test(Docs.TheCExamplesRun docs.sh c_examples)
build_test(Docs.OptionsAgreeWithFieldsAndVariables docs.sh options)

build_test(Includes.NoFilesIncludeEachOther includes.sh no_loop)

build_test(Flags.EachHeaderCompilesAloneOnAndOff flags.sh alone)

foreach(cxx g++ clang++)
  build_test(Flags.OnEvaluatesArgumentsOnce/${cxx} flags.sh on CXX=${cxx})
  build_test(Flags.IntelSyntaxWorks/${cxx} flags.sh intel_syntax CXX=${cxx})
  build_test(Flags.SetjmpDrawsNoWarning/${cxx} flags.sh jumps CXX=${cxx})
  build_test(Flags.LevelsLeaveOutMacros/${cxx} flags.sh levels CXX=${cxx})
  build_test(Flags.OffNeedsNoLibrary/${cxx} flags.sh off CXX=${cxx})
  build_test(Flags.OffLeavesNoCode/${cxx} flags.sh no_code CXX=${cxx})
  build_test(Flags.OnAndOffUnitsMix/${cxx} flags.sh mixed CXX=${cxx})
endforeach()
